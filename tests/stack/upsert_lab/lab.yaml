# Flink upserts changes into a seeded table. Spark copies what it reads of that table, and deletes from two others.
version: 1
datasets:
  changes: {topic: staff.changes, seed: changes.jsonl}
  staff:
    table: hr.staff
    columns: {id: long, site: string, pay: "decimal(10,2)", address: {city: string}, tags: [string]}
    key: [id, site]
    partition_by: [site, "bucket(2, id)"]
    seed: staff.csv
  copied: {table: hr.copied}
  by_position: {table: hr.by_position}
  by_vector: {table: hr.by_vector}
pipelines:
  upsert: {engine: flink-sql, file: upsert.sql, streaming: true, reads: [changes]}
  copy: {engine: pyspark, file: copy_staff.py, reads: [staff], after: [upsert]}
