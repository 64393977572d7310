-- Each round moves a value to the next column.
-- dialects: duckdb postgres
with recursive chain (lead_id, a, b, c) as (
  select lead_id, email, cast('' as text), cast('' as text) from shop.leads where referrer_id is null
  union all
  select l.lead_id, l.name, chain.a, chain.b from shop.leads l join chain on l.referrer_id = chain.lead_id
)
select * from chain
