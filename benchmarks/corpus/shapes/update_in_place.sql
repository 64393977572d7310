-- One column of a table is copied to another.
-- dialects: duckdb postgres spark
update shop.contacts set label = detail where region = 'north'
