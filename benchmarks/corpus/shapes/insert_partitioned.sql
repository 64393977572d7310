-- A fixed value for the column by which a table is partitioned.
-- dialects: duckdb postgres flink
insert into shop.contacts select lead_id + 100, name, email, 'east' from shop.leads
