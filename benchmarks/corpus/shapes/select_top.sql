-- An order and a limit choose the rows.
select order_id, status from shop.orders order by amount desc, order_id limit 3
