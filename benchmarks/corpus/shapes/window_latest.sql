-- The newest row of each key.
select customer_id, note
from (select *, row_number() over (partition by customer_id order by order_id desc) as place from shop.orders) o
where place = 1
