-- A USING column appears once.
select * from shop.orders join (select email, customer_id from shop.customers) c using (customer_id)
