"""This component keeps Apache Iceberg tables in a REST catalog."""
