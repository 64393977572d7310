-- Another table decides which rows go.
-- dialects: duckdb postgres spark
delete from shop.contacts where contact_id in (select customer_id from shop.orders where status = 'open')
