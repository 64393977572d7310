-- A value from the row before.
select order_id, lag(note) over (partition by customer_id order by order_id) as earlier_note from shop.orders
