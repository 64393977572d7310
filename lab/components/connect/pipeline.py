"""These are the keys of a `connect` pipeline."""

from collections.abc import Iterator
from pathlib import Path

from lab.core.engine import Mistake, Pipeline, Scalar, Text, as_text

DEBEZIUM_POSTGRES = "io.debezium.connector.postgresql.PostgresConnector"
ICEBERG_SINK = "org.apache.iceberg.connect.IcebergSinkConnector"
AVRO_CONVERTER = "io.apicurio.registry.utils.converter.AvroConverter"


class ConnectPipeline(Pipeline, frozen=True, tag="connect"):
    """A Kafka Connect connector. `jars`, by Maven coordinate or path, make up its plugin."""

    config: dict[str, Scalar]
    jars: tuple[Text, ...] = ()

    @property
    def is_streaming(self) -> bool:
        return True

    @property
    def extra_jars(self) -> tuple[str, ...]:
        return self.jars

    @property
    def texts(self) -> dict[str, str]:
        """Return the config as Connect spells it."""
        return {key: as_text(value) for key, value in self.config.items()}

    @property
    def is_sink(self) -> bool:
        return "topics" in self.config or "topics.regex" in self.config

    @property
    def captures_changes(self) -> bool:
        """Say whether this is Debezium on the lab's database, which it is unless it names another."""
        return (
            self.config.get("connector.class") == DEBEZIUM_POSTGRES and "database.hostname" not in self.config
        )

    @property
    def writes_lab_catalog(self) -> bool:
        """Say whether this is Iceberg's sink on the lab's catalog, which it is unless it names another."""
        own_catalog = {
            f"iceberg.catalog.{key}" for key in ("type", "uri", "catalog-impl")
        } & self.config.keys()
        return self.config.get("connector.class") == ICEBERG_SINK and not own_catalog

    @property
    def lab_converters(self) -> list[str]:
        """Return the keys of the Avro converters that use the lab's registry, since they name no other."""
        return [
            key
            for key in ("key.converter", "value.converter")
            if self.config.get(key) == AVRO_CONVERTER and f"{key}.apicurio.registry.url" not in self.config
        ]

    def mistakes(self, folder: Path) -> Iterator[Mistake]:
        if "connector.class" not in self.config:
            yield ("config",), "connector.class is missing", "Name the connector's class."
        if self.captures_changes and "topic.prefix" not in self.config:
            yield ("config",), "topic.prefix is missing", "Debezium names its topics PREFIX.SCHEMA.TABLE."
