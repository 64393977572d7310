select id from {{ ref('sales') }} where amount < 0
