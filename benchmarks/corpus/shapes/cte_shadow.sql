-- A CTE has the name of a table.
with customers as (select email as name from shop.leads) select name from customers
