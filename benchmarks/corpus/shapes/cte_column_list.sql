-- A CTE renames its columns.
with people (name, email) as (select email, name from shop.leads) select name, md5(email) as email from people
