-- The second column fills the first one's nulls.
select customer_id, coalesce(email, name) as contact from shop.customers
