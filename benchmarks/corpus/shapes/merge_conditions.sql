-- Conditions choose between a delete and an update.
-- dialects: duckdb postgres spark
merge into shop.contacts t using shop.customers s on t.contact_id = s.customer_id
when matched and s.country = 'NL' then delete
when matched then update set label = s.name
