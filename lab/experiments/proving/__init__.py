"""`lab prove` tests column lineage by running the pipelines on changed input."""
