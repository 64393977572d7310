# A seeded Avro topic, a stream into an upsert table and a second topic, and a batch over that table.
version: 1
contract: lineage.yaml
datasets:
  people:
    topic: people
    format: avro
    columns: {id: long, email: string, country: string}
    key: [id]
    seed: people.csv
  moves: {topic: moves, format: avro}
  contacts:
    table: crm.contacts
    columns: {id: long, email_hash: string, country: string}
    key: [id]
  countries: {table: crm.countries, columns: {country: string, people: long}}
pipelines:
  clean: {engine: flink-sql, file: clean.sql, streaming: true, reads: [people]}
  count: {engine: flink-sql, file: count.sql, after: [clean], reads: [contacts]}
