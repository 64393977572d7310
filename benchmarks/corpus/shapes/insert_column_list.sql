-- A list of columns in another order, with one left out.
insert into shop.contacts (detail, contact_id, label) select email, lead_id + 100, name from shop.leads
