-- A condition chooses between two columns.
select order_id, case when amount > 25 then status else note end as remark from shop.orders
