# The expected lineage. After a change that you meant, run `lab snapshot --update`.
version: 1
exact: true
# dbt reports no filters or groupings. These come from its models' SQL.
sql: true

datasets:
  customers:
    namespace: &database "postgres://database:5432"
    name: lab.public.customers
    fields: &customer {id: long, name: string, email: string, country: string}
  orders:
    namespace: *database
    name: lab.public.orders
    fields: &order {id: long, customer_id: long, item: string, amount: "decimal(10,2)", status: string}
  customer_changes: {namespace: "kafka://kafka:9092", name: cdc.public.customers, fields: *customer}
  order_changes: {namespace: "kafka://kafka:9092", name: cdc.public.orders, fields: *order}
  facts: {namespace: "s3://warehouse", name: shop/order_facts}
  history: {namespace: "s3://warehouse", name: shop/order_history}
  sales: {namespace: *database, name: lab.reporting.sales}
  revenue: {namespace: *database, name: lab.marts.revenue}
  open_orders: {namespace: *database, name: lab.marts.open_orders}

jobs:
  change-orders:
    state: COMPLETED
    outputs: [customers, orders]

  capture-changes:
    state: RUNNING
    inputs: [customers, orders]
    outputs: [customer_changes, order_changes]
    columns:
      customer_changes.id: [customers.id]
      customer_changes.name: [customers.name]
      customer_changes.email: [customers.email]
      customer_changes.country: [customers.country]
      order_changes.id: [orders.id]
      order_changes.customer_id: [orders.customer_id]
      order_changes.item: [orders.item]
      order_changes.amount: [orders.amount]
      order_changes.status: [orders.status]

  enrich-orders:
    state: RUNNING
    inputs: [customer_changes, order_changes]
    outputs: [facts]
    columns:
      facts.order_id: [order_changes.id]
      facts.item: [order_changes.item]
      facts.amount: [order_changes.amount]
      facts.status: [order_changes.status]
      facts.customer_hash: {from: [customer_changes.email], masked: true}
      facts.country: [customer_changes.country]
    indirect: [customer_changes.id, order_changes.customer_id]

  keep-history:
    state: RUNNING
    inputs: [order_changes]
    outputs: [history]
    columns:
      history.id: [order_changes.id]
      history.customer_id: [order_changes.customer_id]
      history.item: [order_changes.item]
      history.amount: [order_changes.amount]
      history.status: [order_changes.status]
      history._cdc: []

  # Spark reports a save over JDBC as two jobs: the save, and the query inside it.
  "load_sales.execute_save_*":
    state: COMPLETED
    inputs: [facts, history]
    outputs: [sales]
    columns:
      sales.order_id: [facts.order_id]
      sales.item: [facts.item]
      sales.amount: [facts.amount]
      sales.status: [facts.status]
      sales.country: [facts.country]
      sales.changes: {from: [history.status], masked: true}
    indirect: [facts.order_id, history.id]
  load_sales.adaptive_spark_plan:
    inputs: [facts, history]

  # dbt names a job after the database, the schema, the project and the model.
  "*.marts.revenue.build.run":
    state: COMPLETED
    inputs: [sales]
    outputs: [revenue]
    columns:
      revenue.country: [sales.country]
      revenue.orders: [sales.order_id]
      revenue.revenue: [sales.amount]
  "*.marts.open_orders.build.run":
    state: COMPLETED
    inputs: [sales]
    outputs: [open_orders]
    columns:
      open_orders.order_id: [sales.order_id]
      open_orders.item: [sales.item]
      open_orders.amount: [sales.amount]
      open_orders.changes: [sales.changes]

# Debezium copies the email into its topic. From there on, only its hash may travel.
private:
  customers.email: {allowed_in: [customer_changes]}
