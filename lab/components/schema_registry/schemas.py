"""A topic's declared columns become an Avro schema, in the types that Flink and Kafka Connect read."""

import re
from collections.abc import Iterator
from datetime import datetime, time
from typing import Any

from lab.core.columns import DECIMAL, FIXED, Columns, ColumnType, Mistake

_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
# Flink takes every time for milliseconds, whatever its schema says.
_TYPES: dict[str, Any] = {
    "binary": "bytes",
    "date": {"type": "int", "logicalType": "date"},
    "time": {"type": "int", "logicalType": "time-millis"},
    "timestamp": {"type": "long", "logicalType": "local-timestamp-millis"},
    "timestamptz": {"type": "long", "logicalType": "timestamp-millis"},
    "uuid": {"type": "string", "logicalType": "uuid"},
}


def record_schema(name: str, columns: Columns, required: tuple[str, ...] = ()) -> dict[str, Any]:
    fields = [
        {"name": column, "type": _type(kind, f"{name}.{column}.Value")}
        if column in required
        else {"name": column, "type": ["null", _type(kind, f"{name}.{column}.Value")], "default": None}
        for column, kind in columns.items()
    ]
    return {"type": "record", "name": name, "fields": fields}


def _type(kind: ColumnType, name: str) -> Any:
    if isinstance(kind, dict):
        return record_schema(name, kind)
    if isinstance(kind, list):
        return {"type": "array", "items": ["null", _type(kind[0], name)]}
    if decimal := DECIMAL.fullmatch(kind):
        return {
            "type": "bytes",
            "logicalType": "decimal",
            "precision": int(decimal[1]),
            "scale": int(decimal[2]),
        }
    if fixed := FIXED.fullmatch(kind):
        return {"type": "fixed", "name": name, "size": int(fixed[1])}
    return _TYPES.get(kind, kind)


def name_mistakes(kind: object, keys: tuple[str, ...]) -> Iterator[Mistake]:
    if isinstance(kind, list):
        for element in kind:
            yield from name_mistakes(element, keys)
    elif isinstance(kind, dict):
        for name, member in kind.items():
            if not _NAME.fullmatch(name):
                remedy = "Use letters of ASCII, digits and `_`, and no digit first."
                yield (*keys, name), f"{name!r} cannot be the name of a field in Avro", remedy
            yield from name_mistakes(member, (*keys, name))


def is_finer_than_milliseconds(value: object) -> bool:
    if isinstance(value, dict | list):
        return any(map(is_finer_than_milliseconds, value.values() if isinstance(value, dict) else value))
    return isinstance(value, datetime | time) and value.microsecond % 1000 != 0
