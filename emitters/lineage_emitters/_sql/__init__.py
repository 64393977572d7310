"""A file of Flink SQL is run as one job, with the lineage of its plan."""
