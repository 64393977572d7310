-- A `*` whose columns go by their order in the table.
select order_id, customer_id, status, note, 'none' as place from shop.orders union all select * from shop.leads
