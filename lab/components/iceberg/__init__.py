"""Apache Iceberg tables, in a REST catalog."""
