select customer_id, named_struct('secret', md5(email), 'name', name) as person from shop.customers
