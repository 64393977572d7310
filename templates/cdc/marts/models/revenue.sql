{{ config(materialized='table') }}
select country, count(order_id) as orders, sum(amount) as revenue
from {{ source('reporting', 'sales') }}
group by country
