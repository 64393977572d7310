"""This ingest-orders has lost `hash_email` to some debugging, so `customer_hash` holds the email itself."""

from connections import table_environment
from ingest_orders import read_orders
from lineage_emitters.table import execute_with_lineage
from orders import FIELDS

t_env = table_environment()
execute_with_lineage(
    t_env.create_statement_set().add_insert("lake.shop.orders", read_orders(t_env)),
    "ingest-orders",
    owner="team:data-platform",
    json_fields={"orders.payload": FIELDS},
    strict=True,
)
