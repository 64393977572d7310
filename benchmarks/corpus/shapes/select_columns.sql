-- Plain columns, two of them under each other's names.
select customer_id, name as email, email as name from shop.customers
