"""ingest-orders copies valid orders from Kafka into Iceberg, with the email hashed (PyFlink Table API).

No lineage is written by hand: `execute_with_lineage` derives it from the plan that Flink compiles.
"""

from connections import raw_table, table_environment
from lineage_emitters.table import execute_with_lineage
from orders import FIELDS, is_order
from pyflink.table import DataTypes, Table, TableEnvironment
from pyflink.table.expressions import call, col
from pyflink.table.udf import udf


def read_orders(t_env: TableEnvironment) -> Table:
    t_env.create_temporary_system_function("is_order", udf(is_order, result_type=DataTypes.BOOLEAN()))
    valid = raw_table(t_env, "orders", group="ingest-orders").where(call("is_order", col("payload")))
    json = col("payload").cast(DataTypes.STRING())
    orders = valid.select(*(json.json_value(f"$.{name}").alias(name) for name in FIELDS))
    # Through a double, since the direct cast would fail the job on a zero spelled `0e99`.
    price = col("price").cast(DataTypes.DOUBLE()).cast(DataTypes.DECIMAL(10, 2))
    # SQL's cast wants `2026-01-01 00:00:05.123456`: no `T`, no zone, and at most microseconds.
    time = col("bid_time").regexp_extract("^[^Z+]{19,26}", 0).replace("T", " ")
    return orders.add_or_replace_columns(
        price.alias("price"), time.cast(DataTypes.TIMESTAMP_LTZ(6)).alias("bid_time")
    )


def hash_email(orders: Table) -> Table:
    hashed = orders.add_or_replace_columns(col("customer_email").sha256.alias("customer_email"))
    return hashed.rename_columns(col("customer_email").alias("customer_hash"))


if __name__ == "__main__":
    t_env = table_environment()
    execute_with_lineage(
        t_env.create_statement_set().add_insert("lake.shop.orders", hash_email(read_orders(t_env))),
        "ingest-orders",
        owner="team:data-platform",
        json_fields={"orders.payload": FIELDS},
        strict=True,
    )
