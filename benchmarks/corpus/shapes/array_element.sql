-- The first element.
-- dialects: duckdb postgres flink
select customer_id, tags[1] as first_tag from shop.customers
