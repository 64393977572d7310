-- A subquery filters.
select name from shop.customers where customer_id in (select customer_id from shop.orders where status = 'open')
