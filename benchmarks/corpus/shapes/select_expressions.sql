-- Arithmetic, text functions, a cast and a constant.
select order_id, amount * 2 + customer_id as score, upper(status) || '-' || note as remark,
  cast(amount as varchar(20)) as amount_text, 'shop' as origin
from shop.orders
