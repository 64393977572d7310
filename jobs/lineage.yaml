# The demo's lineage. `lab verify` fails on an edge that is missing here, and on one that is missing there.
version: 1
exact: true

datasets:
  orders:
    namespace: "kafka://kafka:9092"
    name: orders
    fields: &order
      order_id: string
      customer_email: string
      item: string
      price: number
      supplier: string
      bid_time: string
  archive:
    namespace: "s3://landing"
    name: orders
    fields: *order
  stats:
    namespace: "kafka://kafka:9092"
    name: supplier-stats
    fields:
      window_start: string
      window_end: string
      supplier: string
      total_price: number
      order_count: number
  rejected:
    namespace: "kafka://kafka:9092"
    name: orders-rejected
    fields:
      payload: string
      reason: string
  lake:
    namespace: "s3://warehouse"
    name: shop/orders
    fields:
      order_id: string
      customer_hash: string
      item: string
      price: "decimal(10,2)"
      supplier: string
      bid_time: timestamp
  summary:
    namespace: "s3://warehouse"
    name: shop/supplier_summary
    fields:
      supplier: string
      bid_date: date
      order_count: long
      customer_count: long
      revenue: "decimal(18,2)"

jobs:
  produce-orders:
    state: COMPLETED
    inputs: []
    outputs: [orders]

  archive-orders:
    state: RUNNING
    inputs: [orders]
    outputs: [archive]
    columns:
      archive.order_id: [orders.order_id]
      archive.customer_email: [orders.customer_email]
      archive.item: [orders.item]
      archive.price: [orders.price]
      archive.supplier: [orders.supplier]
      archive.bid_time: [orders.bid_time]
    indirect: []

  supplier-stats:
    state: RUNNING
    inputs: [orders]
    outputs: [stats, rejected]
    columns:
      stats.window_start: [orders.bid_time]
      stats.window_end: [orders.bid_time]
      stats.supplier: [orders.supplier]
      stats.total_price: [orders.price]
      stats.order_count: {from: [orders.order_id], masked: true}
      rejected.payload:
        [orders.order_id, orders.customer_email, orders.item, orders.price, orders.supplier, orders.bid_time]
      rejected.reason: []
    # Any field can make an order malformed, so every field filters.
    indirect:
      [orders.order_id, orders.customer_email, orders.item, orders.price, orders.supplier, orders.bid_time]

  ingest-orders:
    state: RUNNING
    inputs: [orders]
    outputs: [lake]
    columns:
      lake.order_id: [orders.order_id]
      lake.customer_hash: {from: [orders.customer_email], masked: true}
      lake.item: [orders.item]
      lake.price: [orders.price]
      lake.supplier: [orders.supplier]
      lake.bid_time: [orders.bid_time]
    indirect:
      [orders.order_id, orders.customer_email, orders.item, orders.price, orders.supplier, orders.bid_time]

  # Spark's listener names a job after the application, the kind of write and the table.
  "supplier_summary.*":
    state: COMPLETED
    inputs: [lake]
    outputs: [summary]
    columns:
      summary.supplier: [lake.supplier]
      summary.bid_date: [lake.bid_time]
      summary.order_count: {from: [lake.order_id], masked: true}
      summary.customer_count: {from: [lake.customer_hash], masked: true}
      summary.revenue: [lake.price]
    indirect: [lake.supplier, lake.bid_time]

private:
  orders.customer_email: {allowed_in: [archive, rejected]}
