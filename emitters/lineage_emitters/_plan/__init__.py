"""From a compiled Flink plan to column lineage. Only `reader` talks to the JVM."""
