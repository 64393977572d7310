"""This ingest-orders reports its table by Flink's name for it, while Spark names it by location."""

from connections import table_environment
from ingest_orders import hash_email, read_orders
from lineage_emitters.table import execute_with_lineage
from orders import FIELDS

t_env = table_environment()
execute_with_lineage(
    t_env.create_statement_set().add_insert("lake.shop.orders", hash_email(read_orders(t_env))),
    "ingest-orders",
    owner="team:data-platform",
    json_fields={"orders.payload": FIELDS},
    strict=True,
    names={"lake.shop.orders": ("iceberg://lake", "shop.orders")},
)
