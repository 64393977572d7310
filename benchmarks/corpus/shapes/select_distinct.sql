-- Rows that are alike become one.
select distinct customer_id, note from shop.orders
