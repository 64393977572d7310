-- All columns of one side of a join.
select o.*, c.email from shop.orders o join shop.customers c on o.customer_id = c.customer_id
