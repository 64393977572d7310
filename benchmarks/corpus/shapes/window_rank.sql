-- A rank takes no column's values.
select order_id, rank() over (partition by customer_id order by amount) as place from shop.orders
