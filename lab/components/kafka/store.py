"""This store makes Kafka topics usable as datasets."""

import time
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Annotated, Literal

import msgspec

from lab.artifacts.pins import digest_of
from lab.core.columns import Tabular
from lab.core.store import (
    COMPRESSED,
    DOCUMENT,
    Batch,
    Clients,
    Document,
    DocumentStore,
    Record,
    UnreadableError,
    batched,
)

if TYPE_CHECKING:
    from lab.components.kafka.topics import Topics
    from lab.lineage.model.graph import Name

# By topic and partition.
Offsets = dict[tuple[str, int], int]
_PARTITIONS_PER_WORKER = 2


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

    def read(self) -> Iterator[Record]:
        client = topics(self.clients)
        return client.between(*client.bounds([self.spec.topic]))

    def scan(self) -> Iterator[Batch]:
        client, compressed = topics(self.clients), 0
        for records in batched(client.consume(*client.bounds([self.spec.topic]))):
            compressed += sum(1 for each in records if each.value and COMPRESSED.match(each.value))
            yield {
                DOCUMENT: [each.value for each in records],
                "(key)": [each.key for each in records],
                "(headers)": [each.headers or None for each in records],
            }
        if compressed:
            raise UnreadableError(f"The values of {compressed:,} of its records are compressed files.")

    def documents(self) -> Iterator[Document]:
        return (Document(each.value, each) for each in self.read())

    def write(self, documents: Sequence[Document]) -> None:
        first_partition = Record(0, 0, int(time.time() * 1000), None, None)
        records = [(each.place or first_partition)._replace(value=each.value) for each in documents]
        topics(self.clients).append(self.spec.topic, records)
