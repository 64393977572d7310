-- The key is not selected.
select sum(amount) as revenue from shop.orders group by customer_id
