-- A filter on columns that are not selected.
select order_id, note from shop.orders where status = 'paid' and amount > 15
