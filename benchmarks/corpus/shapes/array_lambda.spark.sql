select customer_id, transform(tags, tag -> tag || name) as badges from shop.customers
