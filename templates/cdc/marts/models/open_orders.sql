select order_id, item, amount, changes
from {{ source('reporting', 'sales') }}
where status = 'placed'
