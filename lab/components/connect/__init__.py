"""This component runs Kafka Connect's connectors as pipelines."""
