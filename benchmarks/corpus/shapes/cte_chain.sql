-- One CTE reads another.
with paid as (select customer_id, amount from shop.orders where status = 'paid'),
totals as (select customer_id, sum(amount) as revenue from paid group by customer_id)
select c.name, t.revenue from totals t join shop.customers c on c.customer_id = t.customer_id
