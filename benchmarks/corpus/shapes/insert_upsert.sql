-- A conflict puts a value into another column.
-- dialects: duckdb postgres
insert into shop.contacts select lead_id, name, md5(email), country from shop.leads
on conflict (contact_id) do update set region = excluded.label
