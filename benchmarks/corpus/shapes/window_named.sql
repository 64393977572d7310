-- A running sum over a named window.
select order_id, sum(amount) over w as so_far from shop.orders window w as (partition by status order by order_id)
