select customer_id, tags[0] as first_tag from shop.customers
