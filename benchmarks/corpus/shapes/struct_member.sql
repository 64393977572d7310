-- One member of a struct.
-- dialects: duckdb spark flink
select customer_id, c.address.city as city from shop.customers c
