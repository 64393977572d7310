-- A group's values as an array.
-- dialects: duckdb postgres spark flink
select country, array_agg(name) as names from shop.leads group by country
