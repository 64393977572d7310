"""A topic's format says what the bytes of its records mean."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from lab.components.schema_registry.client import UndecodableError
from lab.components.schema_registry.schemas import record_schema
from lab.core.columns import Tabular
from lab.core.errors import InputError
from lab.core.rows import VALUE, Row, arrow_table, as_json, row_in
from lab.core.store import COMPRESSED, DOCUMENT, Clients, Document, Record

if TYPE_CHECKING:
    from lab.components.schema_registry.avro import Avro

# A record's key and value.
Pair = tuple[bytes | None, bytes | None]
# The part of Debezium's envelope that is no row.
ENVELOPE = "(envelope)"


class Format(ABC):
    def __init__(self, topic: str, spec: Tabular, clients: Clients) -> None:
        self._topic, self._spec, self._clients = topic, spec, clients

    def key(self, content: bytes | None) -> Any:
        return content

    def value(self, content: bytes | None) -> Any:
        """Return what checks get of a record's value, or raise UndecodableError."""
        return content

    @abstractmethod
    def row(self, content: bytes | None) -> dict[str, Any]:
        """Return a value's columns. A tombstone has none."""

    @abstractmethod
    def cells(self, content: bytes | None) -> dict[str, object]:
        """Return all that a value holds, for the search for private values, or raise UndecodableError."""

    @abstractmethod
    def encode(self, rows: Sequence[Row]) -> list[Pair]:
        """Make a record of each row, with a key if the topic declares one."""

    def document(self, content: bytes | None) -> bytes | None:
        return content

    def from_documents(self, documents: Sequence[Document]) -> list[Pair]:
        return [
            (each.place.key if isinstance(each.place, Record) else None, each.value) for each in documents
        ]

    def _key_of(self, row: Row) -> Row:
        return {name: row[name] for name in self._spec.key}


class JsonFormat(Format):
    """Records stay bytes, since they need not be valid."""

    def row(self, content: bytes | None) -> dict[str, Any]:
        return row_in(content)

    def cells(self, content: bytes | None) -> dict[str, object]:
        if content and COMPRESSED.match(content):
            raise UndecodableError("is a compressed file")
        return {DOCUMENT: content}

    def encode(self, rows: Sequence[Row]) -> list[Pair]:
        return [(as_json(self._key_of(row)) if self._spec.key else None, as_json(row)) for row in rows]


class AvroFormat(Format):
    """A change that Debezium has captured counts as its table's row, as it does in lineage."""

    @property
    def _avro(self) -> "Avro":
        from lab.components.schema_registry.avro import Avro

        return self._clients.get(Avro)

    def key(self, content: bytes | None) -> Any:
        # Many topics of Avro values have keys of plain text.
        with suppress(UndecodableError):
            return self.value(content)
        return content

    def value(self, content: bytes | None) -> Any:
        return None if content is None else self._avro.decode(content)

    def row(self, content: bytes | None) -> dict[str, Any]:
        value = self.value(content)
        if _is_change(value):
            return {
                **(value["after"] or value["before"] or {}),
                "_op": value["op"],
                "_before": value["before"],
            }
        return value if isinstance(value, dict) else {} if value is None else {VALUE: value}

    def cells(self, content: bytes | None) -> dict[str, object]:
        value = self.value(content)
        if not _is_change(value):
            return {DOCUMENT: value}
        rows = [value.pop("before"), value.pop("after")]
        return {DOCUMENT: [each for each in rows if each], ENVELOPE: value}

    def encode(self, rows: Sequence[Row]) -> list[Pair]:
        columns, key = self._spec.columns, self._spec.key
        values = map(self._avro.encoder(f"{self._topic}-value", record_schema("Value", columns, key)), rows)
        if not key:
            return [(None, value) for value in values]
        key_schema = record_schema("Key", self._key_of(columns), key)
        keys = map(self._avro.encoder(f"{self._topic}-key", key_schema), map(self._key_of, rows))
        return list(zip(keys, values, strict=True))

    def document(self, content: bytes | None) -> bytes | None:
        return None if content is None else as_json(self.row(content))

    def from_documents(self, documents: Sequence[Document]) -> list[Pair]:
        columns = self._spec.columns
        rows = [row_in(each.value) for each in documents]
        if not columns or any(not row or row.keys() - columns.keys() for row in rows):
            cause = f"The lab cannot write these records to the Avro topic {self._topic}."
            raise InputError(
                cause, "It writes only rows of the topic's `columns`, and no changes or tombstones."
            )
        try:
            return self.encode(arrow_table(rows, columns).to_pylist())
        except (ArithmeticError, TypeError, ValueError):
            cause = f"A value does not fit the columns of the Avro topic {self._topic}."
            raise InputError(cause, "Keep to the columns' types.") from None


def _is_change(value: object) -> bool:
    if not isinstance(value, dict) or not {"before", "after", "op", "source"} <= value.keys():
        return False
    return all(isinstance(value[side], dict | None) for side in ("before", "after"))


FORMATS: dict[str, type[Format]] = {"json": JsonFormat, "avro": AvroFormat}
