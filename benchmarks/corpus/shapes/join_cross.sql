-- Every row with every other.
select c.name, l.email from shop.customers c cross join shop.leads l
