# Seeded tables with no `prove` section, and SQL whose declared lineage has mistakes.
version: 1
datasets:
  customers:
    sql_table: customers
    columns: {id: long, email: string, name: string, fax: string}
    key: [id]
    seed: customers.csv
  orders:
    sql_table: orders
    columns: {id: long, customer_id: long, amount: "decimal(6,2)", placed: date, tags: [string], ship: {city: string}}
    key: [id]
    seed: orders.jsonl
  people: {sql_table: people}
  sales: {sql_table: sales}
pipelines:
  list-people: {engine: command, run: [python, jobs.py, people], reads: [customers]}
  join-sales: {engine: command, run: [python, jobs.py, sales], reads: [orders, people], after: [list-people]}
