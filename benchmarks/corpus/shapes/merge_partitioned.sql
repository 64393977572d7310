-- The same as merge_upsert, into a partitioned table.
-- dialects: duckdb postgres spark
merge into shop.contacts t using shop.leads s on t.contact_id = s.lead_id
when matched then update set detail = md5(s.email)
when not matched then insert (contact_id, label, detail, region) values (s.lead_id, s.name, s.email, s.country)
