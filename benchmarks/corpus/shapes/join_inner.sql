-- Columns of both sides.
select o.order_id, o.amount, c.name from shop.orders o join shop.customers c on o.customer_id = c.customer_id
