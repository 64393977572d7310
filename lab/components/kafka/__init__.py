"""This component runs Apache Kafka, and makes its topics usable as datasets."""
