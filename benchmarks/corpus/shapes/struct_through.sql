-- A struct is built, and one member is taken out again.
-- dialects: duckdb
select s.person.name as name from (select {'email': email, 'name': name} as person from shop.customers) s
