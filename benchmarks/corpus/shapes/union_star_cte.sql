-- A hashed branch, and a raw one behind a `*`.
with prospects as (select lead_id, email from shop.leads)
select customer_id as id, md5(email) as contact from shop.customers
union all
select * from prospects
