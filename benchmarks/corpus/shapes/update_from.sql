-- An update from another table.
-- dialects: duckdb postgres
update shop.contacts as t set detail = c.email from shop.customers c where c.customer_id = t.contact_id
