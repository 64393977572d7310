-- Rows that both have.
select name from shop.customers intersect select name from shop.leads
