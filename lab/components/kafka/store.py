"""This store makes Kafka topics usable as datasets."""

import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, datetime, timedelta
from itertools import chain
from operator import attrgetter
from typing import TYPE_CHECKING, Annotated, Any, Literal, TypeVar

import msgspec

from lab.artifacts.pins import digest_of
from lab.components.kafka.formats import FORMATS, Format
from lab.components.schema_registry.client import UndecodableError
from lab.components.schema_registry.schemas import is_finer_than_milliseconds, name_mistakes
from lab.core.columns import Mistake, Tabular
from lab.core.rows import Row, arrow_table, as_json
from lab.core.store import DOCUMENT, Batch, Clients, Document, DocumentStore, Record, UnreadableError, batched

if TYPE_CHECKING:
    from lab.components.kafka.topics import Topics
    from lab.lineage.model.graph import Name

# By topic and partition.
Offsets = dict[tuple[str, int], int]
T = TypeVar("T")
_PARTITIONS_PER_WORKER = 2
# Kafka's default limit is 1 MiB for a request, which also holds the key.
_LARGEST_ROW_BYTES = 1_000_000
_EPOCH = datetime.fromtimestamp(0, UTC)
# The columns that a query sees after a value's own.
_PLACE = {"_key": "string", "_partition": "int", "_offset": "long", "_timestamp": "timestamptz"}


class TopicSpec(Tabular, frozen=True):
    """A Kafka topic."""

    topic: Annotated[str, msgspec.Meta(pattern=r"^[A-Za-z0-9._-]{1,249}$")]
    format: Literal["json", "avro"] = "json"


def topics(clients: Clients) -> "Topics":
    from lab.components.kafka.topics import Topics

    return clients.get(Topics)


class TopicStore(DocumentStore[TopicSpec]):
    key = "topic"
    model = TopicSpec
    reader = "records"
    ordered = True
    loads_atomically = False

    @classmethod
    def mistakes(cls, spec: TopicSpec) -> Iterator[Mistake]:
        if spec.format == "avro":
            yield from name_mistakes(spec.columns, ("columns",))
            if spec.seed and not spec.columns:
                yield ("seed",), "an Avro topic's seed needs `columns`", "Add them: they become its schema."

    @classmethod
    def row_mistake(cls, spec: TopicSpec, row: Row) -> tuple[str, str] | None:
        if len(as_json([row, *(row[name] for name in spec.key)])) > _LARGEST_ROW_BYTES:
            return f"the row has more than the {_LARGEST_ROW_BYTES:,} bytes of a record", "Shorten it."
        for column, value in row.items() if spec.format == "avro" else ():
            if is_finer_than_milliseconds(value):
                cause = f"column {column} is finer than the milliseconds that an Avro topic keeps"
                return cause, "Round it, or declare the column as a string."
        return None

    @property
    def identity(self) -> str:
        return f"topic:{self.spec.topic}"

    def is_named(self, name: "Name") -> bool:
        return name.namespace.startswith("kafka:") and name.name == self.spec.topic

    def exists(self) -> bool:
        return self.spec.topic in topics(self.clients).names()

    def create(self, workers: int) -> None:
        topics(self.clients).create(self.spec.topic, _PARTITIONS_PER_WORKER * workers)

    def delete(self) -> None:
        topics(self.clients).delete(self.spec.topic)

    def version(self) -> str:
        return digest_of(sorted(topics(self.clients).bounds([self.spec.topic])[1].items()))

    def is_empty(self) -> bool:
        return next(self._records(), None) is None

    def read(self) -> Iterator[Record]:
        form = self._format
        for each in self._records():
            value = self._decoded(form.value, each)
            yield Record(each.partition, each.offset, each.timestamp, form.key(each.key), value)

    def arrow(self) -> Any:
        form, rows = self._format, []
        for each in sorted(self._records(), key=attrgetter("timestamp", "partition", "offset")):
            key = form.key(each.key)
            key = key if key is None or isinstance(key, bytes) else as_json(key)
            sent = _EPOCH + timedelta(milliseconds=each.timestamp)
            place = (key and key.decode(errors="backslashreplace"), each.partition, each.offset, sent)
            rows.append(self._decoded(form.row, each) | dict(zip(_PLACE, place, strict=True)))
        table = arrow_table(rows, {**self.columns, **_PLACE})
        return table.select([*(name for name in table.column_names if name not in _PLACE), *_PLACE])

    def scan(self) -> Iterator[Batch]:
        client, form = topics(self.clients), self._format
        undecoded: Counter[str] = Counter()

        def cells(record: Any) -> dict[str, object]:
            try:
                value = form.cells(record.value)
            except UndecodableError as error:
                undecoded[str(error)] += 1
                value = {DOCUMENT: record.value}
            return value | {"(key)": form.key(record.key), "(headers)": record.headers or None}

        for records in batched(client.consume(*client.bounds([self.spec.topic]))):
            rows = list(map(cells, records))
            yield {name: [row.get(name) for row in rows] for name in dict.fromkeys(chain(*rows))}
        if undecoded:
            causes = (f"In {count:,} of its records the value {cause}." for cause, count in undecoded.items())
            raise UnreadableError(" ".join(causes))

    def documents(self) -> Iterator[Document]:
        return (Document(self._decoded(self._format.document, each), each) for each in self._records())

    def write(self, documents: Sequence[Document]) -> None:
        first_partition = Record(0, 0, int(time.time() * 1000), None, None)
        records = [
            (each.place or first_partition)._replace(key=key, value=value)
            for each, (key, value) in zip(documents, self._format.from_documents(documents), strict=True)
        ]
        topics(self.clients).append(self.spec.topic, records)

    def load(self, rows: Sequence[Row]) -> None:
        from kafka.partitioner.default import murmur2

        client = topics(self.clients)
        partitions = len(client.bounds([self.spec.topic])[0])
        # Where Java's producer puts a key, and a millisecond apart so that queries show the file's order.
        records = [
            Record((murmur2(key) & 0x7FFFFFFF) % partitions if key else 0, 0, sent, key, value)
            for sent, (key, value) in enumerate(
                self._format.encode(rows), int(time.time() * 1000) - len(rows)
            )
        ]
        client.append(self.spec.topic, records)

    @property
    def _format(self) -> Format:
        return FORMATS[self.spec.format](self.spec.topic, self.spec, self.clients)

    def _records(self) -> Iterator[Record]:
        client = topics(self.clients)
        return client.between(*client.bounds([self.spec.topic]))

    def _decoded(self, decode: Callable[[bytes | None], T], record: Record) -> T:
        try:
            return decode(record.value)
        except UndecodableError as error:
            place = f"offset {record.offset} of partition {record.partition} of {self.spec.topic}"
            raise UnreadableError(
                f"The value at {place} {error}.",
                "With `format: avro` every value must be Avro, framed as Confluent's serializer does it.",
            ) from None
