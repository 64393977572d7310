-- Sums and counts by a key.
select status, sum(amount) as revenue, count(*) as orders, max(note) as last_note from shop.orders group by status
