-- Rows that are in both appear once.
select name, country from shop.customers union select name, country from shop.leads
