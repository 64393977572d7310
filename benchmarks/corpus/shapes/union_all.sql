-- Columns match by position, not by name.
select name, email from shop.customers union all select email, name from shop.leads
