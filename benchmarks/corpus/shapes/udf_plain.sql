-- A function that only the engine knows.
select customer_id, shout(email) as loud from shop.customers
