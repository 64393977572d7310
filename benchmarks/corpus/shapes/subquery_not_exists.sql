-- A correlated subquery filters.
select l.name from shop.leads l where not exists (select * from shop.customers c where c.email = l.email)
