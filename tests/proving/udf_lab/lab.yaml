# Two seeded tables, and a Spark job whose Python UDF the listener cannot see into.
version: 1
datasets:
  people: {table: shop.people, columns: {id: long, name: string}, key: [id], seed: people.csv}
  orders: {table: shop.orders, columns: {id: long, person: long}, key: [id], seed: orders.csv}
  labels: {table: shop.labels, columns: {order_id: long, label: string}}
pipelines:
  label-orders: {engine: pyspark, file: label_orders.py}
