"""Connects the Flink jobs to Kafka and Iceberg, at the addresses that the lab puts in their environment."""

import json
import os

from pyflink.common import Configuration, DeserializationSchema, Types
from pyflink.common.typeinfo import RowTypeInfo
from pyflink.datastream.connectors import DeliveryGuarantee
from pyflink.datastream.connectors.kafka import (
    KafkaOffsetsInitializer,
    KafkaRecordSerializationSchema,
    KafkaSink,
    KafkaSource,
)
from pyflink.datastream.formats.json import JsonRowSerializationSchema
from pyflink.java_gateway import get_gateway
from pyflink.table import DataTypes, EnvironmentSettings, Schema, Table, TableDescriptor, TableEnvironment
from pyflink.table.catalog import CatalogDescriptor

SERVERS = os.environ["KAFKA_BOOTSTRAP_SERVERS"]
# Kafka drops a transaction that times out, and with it records that Flink counts as written.
# So this is the longest outage that loses nothing. It may not exceed the broker's own maximum.
TRANSACTION_TIMEOUT_MS = 7 * 24 * 3600 * 1000


def _client_properties() -> dict[str, str]:
    given = json.loads(os.environ.get("KAFKA_PROPERTIES") or "{}")
    # Flink's connector jar carries Kafka's classes, such as the login modules, under another name.
    shaded = "org.apache.flink.kafka.shaded.org.apache.kafka."
    renamed = {key: str(value).replace("org.apache.kafka.", shaded) for key, value in given.items()}
    return {**renamed, "bootstrap.servers": SERVERS}


def _consumer_properties(group: str) -> dict[str, str]:
    return {**_client_properties(), "group.id": group, "isolation.level": "read_committed"}


def raw_source(topic: str, group: str) -> KafkaSource:
    """Return a source of rows with one field: the record's value as bytes, or None for a tombstone.

    PyFlink's own deserializers skip tombstones or mend invalid UTF-8, so this borrows SQL's `raw` format.
    """
    flink = get_gateway().jvm.org.apache.flink
    j_bytes = flink.table.api.DataTypes.BYTES().getLogicalType()
    j_row = flink.table.types.logical.RowType([flink.table.types.logical.RowType.RowField("value", j_bytes)])
    j_type = flink.table.runtime.typeutils.InternalTypeInfo.of(j_row)
    raw = flink.formats.raw.RawFormatDeserializationSchema(j_bytes, j_type, "UTF-8", True)
    return (
        KafkaSource.builder()
        .set_topics(topic)
        .set_properties(_consumer_properties(group))
        .set_starting_offsets(KafkaOffsetsInitializer.earliest())
        .set_value_only_deserializer(DeserializationSchema(raw))
        .build()
    )


def json_sink(topic: str, row_type: RowTypeInfo, key_fields: int = 0) -> KafkaSink:
    """Return a sink of JSON objects. A record's key is the object of the row's first `key_fields` fields."""

    def as_json(count: int | None) -> JsonRowSerializationSchema:
        fields = Types.ROW_NAMED(row_type.get_field_names()[:count], row_type.get_field_types()[:count])
        return JsonRowSerializationSchema.builder().with_type_info(fields).build()

    records = KafkaRecordSerializationSchema.builder().set_topic(topic)
    records.set_value_serialization_schema(as_json(None))
    if key_fields:
        records.set_key_serialization_schema(as_json(key_fields))
    sink = (
        KafkaSink.builder()
        .set_record_serializer(records.build())
        .set_delivery_guarantee(DeliveryGuarantee.EXACTLY_ONCE)
        .set_transactional_id_prefix(f"flink-{topic}")
    )
    # Readers see nothing before the next checkpoint, so waiting for fuller batches delays nobody.
    defaults = {"transaction.timeout.ms": str(TRANSACTION_TIMEOUT_MS), "linger.ms": "100"}
    for key, value in (defaults | _client_properties()).items():
        sink.set_property(key, value)
    return sink.build()


def raw_table(t_env: TableEnvironment, topic: str, group: str) -> Table:
    """Return the topic as a table whose one column, `payload`, is the record's value as bytes.

    The `json` format would stop at a malformed record, or let some through.
    """
    table = (
        TableDescriptor.for_connector("kafka")
        .schema(Schema.new_builder().column("payload", DataTypes.BYTES()).build())
        .format("raw")
        .option("topic", topic)
        .option("scan.startup.mode", "earliest-offset")
    )
    for key, value in _consumer_properties(group).items():
        table.option(f"properties.{key}", value)
    t_env.create_temporary_table(topic, table.build())
    return t_env.from_path(topic)


def table_environment() -> TableEnvironment:
    """Return a streaming environment in UTC, in which the lab's Iceberg catalog is called `lake`."""
    t_env = TableEnvironment.create(EnvironmentSettings.in_streaming_mode())
    t_env.get_config().set("table.local-time-zone", "UTC")
    # Named operators find their state again when the job is submitted anew from a checkpoint.
    t_env.get_config().set("table.exec.uid.generation", "ALWAYS")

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
