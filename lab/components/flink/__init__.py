"""This component runs Apache Flink jobs as pipelines."""
