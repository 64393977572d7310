-- A hash, beside a column that holds a hash and the raw value.
select customer_id, md5(email) as email_hash, md5(name) || name as signed from shop.customers
