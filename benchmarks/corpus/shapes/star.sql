-- All columns of a table.
select * from shop.orders
