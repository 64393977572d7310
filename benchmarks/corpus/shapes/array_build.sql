-- An array of two columns.
-- dialects: duckdb postgres flink
select lead_id, array[name, email] as handles from shop.leads
