"""A job's SQL is a second witness of its column lineage, beside its emitter. Only `--sql` loads this."""
