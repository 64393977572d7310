"""Avro records are read and written as Confluent frames them: a zero byte, the schema's id, the data."""

import functools
import io
import json
import struct
from collections.abc import Callable, Mapping
from typing import Any

import fastavro

from lab.components.schema_registry.client import Registry, UndecodableError
from lab.core.endpoints import Endpoints

_HEADER = struct.Struct(">bi")
# Debezium marks these types only with Kafka Connect's names for them.
_LOGICAL_TYPES = {
    "io.debezium.time.Date": "date",
    "io.debezium.time.Time": "time-millis",
    "io.debezium.time.MicroTime": "time-micros",
    "io.debezium.time.Timestamp": "local-timestamp-millis",
    "io.debezium.time.MicroTimestamp": "local-timestamp-micros",
    "io.debezium.data.Uuid": "uuid",
}
_MALFORMED = (ArithmeticError, EOFError, LookupError, RecursionError, TypeError, ValueError, MemoryError)


class Avro:
    def __init__(self, endpoints: Endpoints) -> None:
        self._registry = Registry(endpoints)
        self._readings = functools.cache(self._fetch_readings)

    def decode(self, content: bytes) -> Any:
        if len(content) < _HEADER.size or content[0] != 0:
            raise UndecodableError("does not begin with the id of a schema")
        readings = self._readings(_HEADER.unpack_from(content)[1])
        if not readings:
            raise UndecodableError("has an id for which the registry has no Avro schema")
        for schema in readings:
            stream = io.BytesIO(content[_HEADER.size :])
            try:
                value = fastavro.schemaless_reader(stream, schema)
            except _MALFORMED:
                continue
            # Avro has no checksum, and bytes that are left over are the one sign of a wrong schema.
            if not stream.read(1):
                return value
        raise UndecodableError("does not fit the schema that it names")

    def encoder(self, subject: str, schema: Mapping[str, Any]) -> Callable[[Any], bytes]:
        """Register the schema, and return a function that frames a value of it."""
        header = _HEADER.pack(0, self._registry.register(subject, schema))
        parsed = fastavro.parse_schema(dict(schema))

        def encode(value: Any) -> bytes:
            stream = io.BytesIO()
            fastavro.schemaless_writer(stream, parsed, value)
            return header + stream.getvalue()

        return encode

    def close(self) -> None:
        self._registry.close()

    def _fetch_readings(self, schema_id: int) -> list[Any]:
        """Parse a schema with its logical types and, for values such as an infinite date, without."""
        entry = self._registry.schema(schema_id)
        if not entry or entry.get("schemaType", "AVRO") != "AVRO":
            return []
        try:
            texts = self._with_references(entry, {})
            return [_parsed(texts, hook) for hook in (_with_logical_type, _without_logical_type)]
        except (*_MALFORMED, fastavro.schema.SchemaParseException):
            return []

    def _with_references(self, entry: Any, found: dict[str, None]) -> list[str]:
        """List the schemas that this one names, each after those that it names, and then this one."""
        for reference in entry.get("references") or ():
            self._with_references(
                self._registry.version(reference["subject"], reference["version"]) or {}, found
            )
        found[entry["schema"]] = None
        return list(found)


def _parsed(texts: list[str], hook: Callable[[dict[str, Any]], dict[str, Any]]) -> Any:
    named: dict[str, Any] = {}
    return [fastavro.parse_schema(json.loads(text, object_hook=hook), named) for text in texts][-1]


def _with_logical_type(part: dict[str, Any]) -> dict[str, Any]:
    logical = _LOGICAL_TYPES.get(str(part.get("connect.name")))
    return _without_default({"logicalType": logical, **part} if logical else part)


def _without_logical_type(part: dict[str, Any]) -> dict[str, Any]:
    return _without_default({key: value for key, value in part.items() if key != "logicalType"})


def _without_default(part: dict[str, Any]) -> dict[str, Any]:
    """Reading needs no defaults, and fastavro refuses some that Java's library writes."""
    return {key: value for key, value in part.items() if key != "default"}
