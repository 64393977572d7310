-- An outer join with a second condition.
select c.customer_id, c.name, o.note
from shop.customers c left join shop.orders o on o.customer_id = c.customer_id and o.status = 'paid'
