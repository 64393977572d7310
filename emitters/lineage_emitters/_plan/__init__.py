"""This package derives column lineage from a compiled Flink plan. Only `reader` talks to the JVM."""
