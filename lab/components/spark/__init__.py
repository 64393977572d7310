"""This component runs Apache Spark batches as pipelines."""
