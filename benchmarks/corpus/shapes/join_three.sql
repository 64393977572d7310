-- A table that only joins two others.
select o.order_id, l.name
from shop.orders o
join shop.customers c on o.customer_id = c.customer_id
join shop.leads l on l.country = c.country
