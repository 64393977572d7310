-- A filter on an aggregate that is not selected.
select customer_id, count(distinct status) as states from shop.orders group by customer_id having sum(amount) > 40
