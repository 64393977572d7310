-- One row for each element.
-- dialects: duckdb postgres flink
select c.name, t.tag from shop.customers c cross join unnest(c.tags) as t (tag)
