"""`lab prove`: test column lineage by running the pipelines on changed input."""
