-- A function of each element that also reads a column.
-- dialects: duckdb
select customer_id, list_transform(tags, lambda tag: tag || name) as badges from shop.customers
