{{ config(materialized='table') }}
select p.country, c.name, sum(s.amount) as revenue
from {{ ref('sales') }} as s
join {{ ref('places') }} as p on p.id = s.customer_id
join {{ ref('countries') }} as c on c.code = p.country
group by p.country, c.name
