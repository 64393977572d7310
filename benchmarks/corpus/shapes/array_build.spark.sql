select lead_id, array(name, email) as handles from shop.leads
