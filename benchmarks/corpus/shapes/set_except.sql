-- The second query only removes rows.
select name from shop.customers except select name from shop.leads
