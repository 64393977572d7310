version: 1
datasets:
  customers: {sql_table: customers, columns: {id: long, country: string}, key: [id], seed: customers.csv}
  orders:
    sql_table: orders
    columns: {id: long, customer_id: long, amount: "decimal(10,2)"}
    key: [id]
    seed: orders.csv
  revenue: {sql_table: marts.revenue}
pipelines:
  marts: {engine: dbt, project: marts, schema: marts}
drills:
  rename:
    sql: ALTER TABLE orders RENAME amount TO total
    undo: ALTER TABLE orders RENAME total TO amount
    fails: [marts]
  typo: {sql: DROP TABLE orders CASCADE; ALTER TABEL customers, undo: SELECT 1 / 0}
