insert into shop.contacts (detail, contact_id, label, region) select email, lead_id + 100, name, null from shop.leads
