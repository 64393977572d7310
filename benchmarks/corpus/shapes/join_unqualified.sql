-- Only the schemas say which table has each column.
select order_id, note, email from shop.orders o join shop.customers c on o.customer_id = c.customer_id
