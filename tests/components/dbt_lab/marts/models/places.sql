{{ config(materialized='ephemeral') }}
select id, country from {{ source('shop', 'clients') }}
