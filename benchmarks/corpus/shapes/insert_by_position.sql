-- Columns go by their order in the table.
insert into shop.contacts select lead_id + 100, email, name, country from shop.leads
