# The demo: one topic, fanned out through three streaming pipelines and a Spark batch.
version: 1
namespace: lab
contract: lineage.yaml

datasets:
  orders: {topic: orders}
  archive: {bucket: landing, prefix: orders}
  stats: {topic: supplier-stats}
  rejected: {topic: orders-rejected}
  lake:
    table: shop.orders
    columns:
      order_id: string
      customer_hash: string
      item: string
      price: decimal(10,2)
      supplier: string
      bid_time: timestamptz
  summary:
    table: shop.supplier_summary
    columns:
      supplier: string
      bid_date: date
      order_count: long
      customer_count: long
      revenue: decimal(18,2)

pipelines:
  produce-orders:
    engine: command
    run: [python, produce_orders.py]

  archive-orders:
    engine: connect
    reads: [orders]
    config:
      connector.class: io.lineagelab.connect.s3.S3SinkConnector
      topics: orders
      s3.bucket: landing
      s3.prefix: orders
      s3.endpoint: ${env:AWS_ENDPOINT_URL}
      s3.region: ${env:AWS_REGION}
      s3.access.key.id: ${env:AWS_ACCESS_KEY_ID}
      s3.secret.access.key: ${env:AWS_SECRET_ACCESS_KEY}
      flush.interval.ms: 300
      transforms: lineage
      transforms.lineage.type: io.lineagelab.connect.lineage.LineageTransform
      transforms.lineage.job.owner: team:platform
      transforms.lineage.output.namespace: s3://landing
      transforms.lineage.output.name: orders

  supplier-stats:
    engine: pyflink
    file: supplier_stats.py
    streaming: true
    reads: [orders]

  ingest-orders:
    engine: pyflink
    file: ingest_orders.py
    streaming: true
    reads: [orders]
    config:
      # This job reports by hand: the listener would name the Iceberg table with an empty namespace.
      execution.job-status-changed-listeners: ""

  supplier-summary:
    engine: pyspark
    file: supplier_summary.py
    after: [ingest-orders]
    reads: [lake]
    config:
      spark.openlineage.job.owners.team: team:analytics

producer: produce-orders
checks: checks.py

# `lab prove` runs the pipelines once for each of these changes, and compares their outputs by key.
prove:
  input: orders
  produce: [--orders, 1000]
  changes:
    order_id: {append: -b}
    # Fewer customers than before, or their count could not show it.
    customer_email: {values: [ann@example.com, bo@example.com]}
    item: {append: " (blue)"}
    price: {add: 1.25}
    supplier: {append: " Ltd"}
    bid_time: {add_seconds: 604800}
  keys:
    archive: [_kafka.partition, _kafka.offset]
    stats: [window_start, window_end, supplier]
    rejected: [reason]
    lake: [order_id]
    summary: [supplier, bid_date]
  last_counts: [stats]

drills:
  split-node:
    about: The Table job names its table differently from Spark.
    replace: {ingest-orders: drills/split_ingest.py}
    look:
      lab verify: explains the split, and names the emitter to fix
      lab trace shop.supplier_summary.revenue: no longer reaches the topic

  schema-change:
    about: The producer renames price to amount.
    replace: {produce-orders: drills/renamed_producer.py}
    produce: [--orders, 100]
    restart: [archive-orders]
    look:
      lab verify: misses the field
      lab diff {before}: names the change, and what it hits
      lab impact kafka::orders.price: lists every column that needs the field

  pii-leak:
    about: The email reaches the summary. Both tables are rebuilt from the topic, now and at undo.
    replace: {ingest-orders: drills/leak_ingest.py, supplier-summary: drills/leak_summary.py}
    rebuild: {lake: {}, summary: {top_customer: string}}
    look:
      lab verify: fails the privacy check, with the path
      lab impact kafka::orders.customer_email: shows where the email goes

  stalled-job:
    about: Ingestion stops while orders keep coming.
    stop: [ingest-orders]
    produce: [--orders, 100]
    look:
      lab verify: finds rows missing
      lab why shop.supplier_summary: names the job behind the stale summary

  failed-batch:
    about: The Spark job fails on a bad cast.
    replace: {supplier-summary: drills/failing_summary.py}
    fails: [supplier-summary]
    look:
      lab verify: finds the run FAILED
      lab why shop.supplier_summary: shows Spark's error
