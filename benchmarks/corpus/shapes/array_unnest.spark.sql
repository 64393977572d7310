select c.name, t.tag from shop.customers c lateral view explode(c.tags) t as tag
