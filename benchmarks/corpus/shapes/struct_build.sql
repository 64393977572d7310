-- A new struct with a hashed and a raw member.
-- dialects: duckdb
select customer_id, {'secret': md5(email), 'name': name} as person from shop.customers
