-- A correlated subquery gives a value.
select c.name, (select max(o.note) from shop.orders o where o.customer_id = c.customer_id) as note
from shop.customers c
