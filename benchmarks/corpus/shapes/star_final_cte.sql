-- The way in which many dbt models end.
with source as (select * from shop.customers),
final as (select customer_id, md5(email) as email_hash, country from source)
select * from final
