# Changes in PostgreSQL travel through Debezium, Kafka, Flink, Iceberg and Spark to dbt's models.
version: 1
contract: lineage.yaml

datasets:
  customers:
    sql_table: public.customers
    columns: {id: long, name: string, email: string, country: string}
    key: [id]
    seed: seeds/customers.csv
  orders:
    sql_table: public.orders
    columns: {id: long, customer_id: long, item: string, amount: "decimal(10,2)", status: string}
    key: [id]
    seed: seeds/orders.csv
  customer_changes: {topic: cdc.public.customers, format: avro}
  order_changes: {topic: cdc.public.orders, format: avro}
  # Each order as it is now. An order's item never changes, so it can be the partition.
  facts:
    table: shop.order_facts
    columns:
      order_id: long
      item: string
      amount: decimal(10,2)
      status: string
      customer_hash: string
      country: string
    key: [order_id, item]
    partition_by: [item]
  # Each change to an order: _cdc.op is I, U or D.
  history:
    table: shop.order_history
    columns:
      id: long
      customer_id: long
      item: string
      amount: decimal(10,2)
      status: string
      _cdc: {op: string, ts: timestamptz, offset: long}
  sales:
    sql_table: reporting.sales
    columns: {order_id: long, item: string, amount: "decimal(10,2)", status: string, country: string, changes: long}
  # dbt creates these.
  revenue: {sql_table: marts.revenue}
  open_orders: {sql_table: marts.open_orders}

pipelines:
  change-orders:
    engine: command
    run: [python, change_orders.py]

  capture-changes:
    engine: connect
    reads: [customers, orders]
    config:
      connector.class: io.debezium.connector.postgresql.PostgresConnector
      topic.prefix: cdc
      table.include.list: public.customers,public.orders
      key.converter: &avro io.apicurio.registry.utils.converter.AvroConverter
      value.converter: *avro
      transforms: lineage
      transforms.lineage.type: io.lineagelab.connect.lineage.LineageTransform

  enrich-orders:
    engine: flink-sql
    file: enrich_orders.sql
    streaming: true
    reads: [customer_changes, order_changes]

  keep-history:
    engine: connect
    reads: [order_changes]
    config:
      connector.class: org.apache.iceberg.connect.IcebergSinkConnector
      topics: cdc.public.orders
      iceberg.tables: shop.order_history
      key.converter: *avro
      value.converter: *avro
      transforms: unwrap,lineage
      transforms.unwrap.type: org.apache.iceberg.connect.transforms.DebeziumTransform
      transforms.lineage.type: io.lineagelab.connect.lineage.LineageTransform

  load-sales:
    engine: pyspark
    file: load_sales.py
    after: [enrich-orders, keep-history]
    reads: [facts, history]

  marts:
    engine: dbt
    project: marts
    schema: marts
    after: [load-sales]

producer: change-orders
checks: checks.py

drills:
  renamed-column:
    about: A migration renames orders.amount. No stream fails, and a dbt model three jobs on does.
    sql: ALTER TABLE orders RENAME amount TO total; UPDATE orders SET status = status
    undo: ALTER TABLE orders RENAME total TO amount; UPDATE orders SET status = status
    fails: [marts]
    restart: [capture-changes, keep-history]
    look:
      lab verify: finds dbt's tests failing, and the column gone
      lab why lab.marts.revenue: names the change in the source table
      lab diff {before}: shows what else it hits
