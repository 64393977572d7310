-- Such a function gives one of a column's two sources.
select customer_id, name || shout(email) as greeting from shop.customers
