select s.person.name as name from (select struct(email, name) as person from shop.customers) s
