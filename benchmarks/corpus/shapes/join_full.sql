-- A key that comes from either side.
select coalesce(c.email, l.email) as email, c.name as customer, l.name as prospect
from shop.customers c full join shop.leads l on c.email = l.email
