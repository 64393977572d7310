"""The datasets that a lab file declares, whatever store each is in. Clients are imported on first use."""

import threading
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, TypeVar

from lab.artifacts.pins import digest_of
from lab.core.endpoints import Endpoints
from lab.definition.lab_file import DatasetSpec

if TYPE_CHECKING:
    from lab.stores.objects import Objects
    from lab.stores.tables import Tables
    from lab.stores.topics import Topics

T = TypeVar("T")
# By topic and partition.
Offsets = dict[tuple[str, int], int]


class Datasets:
    def __init__(self, specs: Mapping[str, DatasetSpec], endpoints: Endpoints) -> None:
        self.specs = specs
        self._endpoints = endpoints
        self._clients: dict[str, Any] = {}
        self._locks = {store: threading.Lock() for store in ("topics", "objects", "tables")}

    def _client(self, store: str, connect: Callable[[], T]) -> T:
        with self._locks[store]:
            if store not in self._clients:
                self._clients[store] = connect()
            client: T = self._clients[store]
            return client

    @property
    def topics(self) -> "Topics":
        from lab.stores.topics import Topics

        return self._client("topics", lambda: Topics(self._endpoints))

    @property
    def objects(self) -> "Objects":
        from lab.stores.objects import Objects

        access = self._endpoints.s3
        assert access
        return self._client("objects", lambda: Objects(access))

    @property
    def tables(self) -> "Tables":
        from lab.stores.tables import Tables

        return self._client("tables", lambda: Tables(self._endpoints))

    def exists(self, name: str) -> bool:
        """For a folder in a bucket: whether it holds anything."""
        spec = self.specs[name]
        if spec.topic:
            return spec.topic in self.topics.names()
        if spec.table:
            return self.tables.exists(spec.table)
        assert spec.bucket
        return self.objects.has_bucket(spec.bucket) and any(self.objects.listing(spec.bucket, spec.prefix))

    def create(self, name: str, partitions: int) -> None:
        """A table without columns is left for a job to create."""
        spec = self.specs[name]
        if spec.topic:
            self.topics.create(spec.topic, partitions)
        elif spec.bucket:
            self.ensure_bucket(spec.bucket)
        elif spec.table:
            self.tables.create_namespace(spec.table)
            if spec.columns:
                self.tables.create(spec.table, spec.columns)

    def ensure_bucket(self, bucket: str) -> None:
        if not self.objects.has_bucket(bucket):
            self.objects.create_bucket(bucket)

    def delete(self, name: str) -> None:
        spec = self.specs[name]
        if spec.topic:
            self.topics.delete(spec.topic)
        elif spec.bucket and self.objects.has_bucket(spec.bucket):
            self.objects.empty(spec.bucket, spec.prefix)
        elif spec.table:
            self.tables.drop(spec.table)

    def version(self, name: str) -> str:
        """Changes when the dataset's content does."""
        spec = self.specs[name]
        if spec.topic:
            return digest_of(sorted(self.topics.bounds([spec.topic])[1].items()))
        if spec.table:
            return str(self.tables.version(spec.table))
        assert spec.bucket
        return digest_of(list(self.objects.listing(spec.bucket, spec.prefix)))

    def close(self) -> None:
        if "topics" in self._clients:
            self._clients.pop("topics").close()
