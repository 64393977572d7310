-- One table under two aliases.
select a.lead_id, a.name, b.email as referrer from shop.leads a join shop.leads b on a.referrer_id = b.lead_id
