-- An aggregate of some of the rows.
select customer_id, sum(amount) filter (where status = 'paid') as paid from shop.orders group by customer_id
