-- A MERGE that names no columns.
-- dialects: duckdb spark
merge into shop.contacts t
using (select lead_id as contact_id, name as label, md5(email) as detail, country as region from shop.leads) s
on t.contact_id = s.contact_id
when matched then update set *
when not matched then insert *
