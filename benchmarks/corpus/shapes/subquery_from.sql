-- A subquery hides the names of its columns.
select s.a as name, s.b as email from (select email as a, name as b from shop.customers) s
