# Tables go through Debezium into Avro topics, and one topic through Iceberg's sink into a history.
version: 1
namespace: hr

datasets:
  staff:
    sql_table: staff
    columns: {id: long, email: string, pay: "decimal(8,2)", born: date, hired: timestamptz}
    key: [id]
    seed: staff.csv
  sites: {sql_table: sites, columns: {id: int, city: string}, key: [id], seed: sites.csv}
  # It is captured, and has no rows.
  visits: {sql_table: visits, columns: {id: int}, key: [id]}
  # It is not captured.
  notes: {sql_table: notes, columns: {note: string}}
  staff_changes: {topic: cdc.public.staff, format: avro}
  site_changes: {topic: cdc.public.sites, format: avro}
  history:
    table: hr.history
    columns:
      id: long
      pay: decimal(8,2)
      born: date
      hired: timestamptz
      _cdc: {op: string, ts: timestamptz, offset: long}

pipelines:
  edit:
    engine: command
    run: [python, edit.py]

  capture:
    engine: connect
    reads: [staff, sites, visits]
    config:
      connector.class: io.debezium.connector.postgresql.PostgresConnector
      topic.prefix: cdc
      table.include.list: public.staff,public.sites,public.visits
      key.converter: io.apicurio.registry.utils.converter.AvroConverter
      value.converter: io.apicurio.registry.utils.converter.AvroConverter
      transforms: lineage
      transforms.lineage.type: io.lineagelab.connect.lineage.LineageTransform

  keep-history:
    engine: connect
    reads: [staff_changes]
    config:
      connector.class: org.apache.iceberg.connect.IcebergSinkConnector
      topics: cdc.public.staff
      iceberg.tables: hr.history
      key.converter: io.apicurio.registry.utils.converter.AvroConverter
      value.converter: io.apicurio.registry.utils.converter.AvroConverter
      transforms: unwrap,lineage
      transforms.unwrap.type: org.apache.iceberg.connect.transforms.DebeziumTransform
      transforms.lineage.type: io.lineagelab.connect.lineage.LineageTransform

producer: edit
