"""ingest-orders: valid orders from Kafka into Iceberg, with the email hashed (PyFlink Table API).

No lineage is written by hand here: the last line derives it from the plan that Flink compiles.
"""

import json
import os
from collections.abc import Callable, Mapping

from flink_kafka import consumer_properties
from lineage_emitters.table import execute_with_lineage
from orders import FIELDS, is_order
from pyflink.common import Configuration
from pyflink.table import (
    DataTypes,
    EnvironmentSettings,
    Expression,
    Schema,
    TableDescriptor,
    TableEnvironment,
)
from pyflink.table.catalog import CatalogDescriptor
from pyflink.table.expressions import call, col
from pyflink.table.udf import udf

JOB = "ingest-orders"


def field(name: str) -> Expression:
    return col("payload").cast(DataTypes.STRING()).json_value(f"$.{name}")


def hashed(email: Expression) -> Expression:
    return email.sha256


def as_price(number: Expression) -> Expression:
    """A double holds ten digits exactly. The direct cast would fail the job on a zero spelled `0e99`."""
    return number.cast(DataTypes.DOUBLE()).cast(DataTypes.DECIMAL(10, 2))


def as_timestamp(iso: Expression) -> Expression:
    """SQL's cast wants `2026-01-01 00:00:05.123456`: no `T`, no zone, and at most microseconds."""
    return iso.regexp_extract("^[^Z+]{19,26}", 0).replace("T", " ").cast(DataTypes.TIMESTAMP_LTZ(6))


def connect() -> TableEnvironment:
    t_env = TableEnvironment.create(EnvironmentSettings.in_streaming_mode())
    t_env.get_config().set("table.local-time-zone", "UTC")
    # Named operators find their state again when the job is submitted anew from a checkpoint.
    t_env.get_config().set("table.exec.uid.generation", "ALWAYS")

    # The `json` format would stop at a malformed record, or let some through. `raw` hands over the bytes.
    topic = (
        TableDescriptor.for_connector("kafka")
        .schema(Schema.new_builder().column("payload", DataTypes.BYTES()).build())
        .format("raw")
        .option("topic", "orders")
        .option("scan.startup.mode", "earliest-offset")
    )
    for key, value in consumer_properties(JOB).items():
        topic.option(f"properties.{key}", value)
    t_env.create_temporary_table("orders", topic.build())

    # No S3 keys here, where they would enter the plan: each Flink process has them in its environment.
    lake = {
        "type": "iceberg",
        "catalog-type": "rest",
        "uri": os.environ["ICEBERG_REST_URI"],
        "io-impl": "org.apache.iceberg.aws.s3.S3FileIO",
        "s3.endpoint": os.environ["AWS_ENDPOINT_URL"],
        "s3.path-style-access": "true",
        **json.loads(os.environ.get("ICEBERG_REST_PROPERTIES") or "{}"),
    }
    settings = Configuration()
    for key, value in lake.items():
        settings.set_string(key, str(value))
    t_env.create_catalog("lake", CatalogDescriptor.of("lake", settings))
    return t_env


def main(
    mask: Callable[[Expression], Expression] = hashed, names: Mapping[str, tuple[str, str]] | None = None
) -> None:
    t_env = connect()
    t_env.create_temporary_system_function("is_order", udf(is_order, result_type=DataTypes.BOOLEAN()))
    orders = (
        t_env.from_path("orders")
        .where(call("is_order", col("payload")))
        .select(
            field("order_id").alias("order_id"),
            mask(field("customer_email")).alias("customer_hash"),
            field("item").alias("item"),
            as_price(field("price")).alias("price"),
            field("supplier").alias("supplier"),
            as_timestamp(field("bid_time")).alias("bid_time"),
        )
    )
    statements = t_env.create_statement_set().add_insert("lake.shop.orders", orders)
    execute_with_lineage(
        statements,
        JOB,
        owner="team:data-platform",
        json_fields={"orders.payload": FIELDS},
        names=names,
        strict=True,
    )


if __name__ == "__main__":
    main()
