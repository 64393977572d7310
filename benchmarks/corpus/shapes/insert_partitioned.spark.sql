insert into shop.contacts partition (region = 'east') select lead_id + 100, name, email from shop.leads
