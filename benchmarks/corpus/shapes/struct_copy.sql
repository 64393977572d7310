-- A whole struct.
-- dialects: duckdb spark flink
select customer_id, address as home from shop.customers
