"""The schema registry holds the schemas of Avro topics."""
