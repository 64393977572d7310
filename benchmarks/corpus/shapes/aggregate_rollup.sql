-- Subtotals.
select status, customer_id, sum(amount) as revenue from shop.orders group by rollup (status, customer_id)
