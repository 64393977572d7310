"""Iceberg tables are created, read and dropped through pyiceberg."""

import functools
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from pyiceberg import exceptions
from pyiceberg.catalog.rest import RestCatalog
from pyiceberg.schema import Schema, index_name_by_id
from pyiceberg.table import Table

from lab.core.endpoints import Endpoints
from lab.core.errors import ServiceError
from lab.core.store import BATCH_ROWS, UnreadableError

# The errors of `requests` and pyarrow are OSErrors; an answer of HTML is a ValueError.
_FAILURES = (
    OSError,
    ValueError,
    exceptions.RESTError,
    exceptions.NoSuchTableError,
    exceptions.NoSuchNamespaceError,
)
_SMALL_FILE_BYTES = 2**20


class _Catalog(RestCatalog):
    """This client adds timeouts, since pyiceberg would wait for ever for a server that says nothing."""

    def _create_session(self) -> Any:
        session: Any = super()._create_session()
        session.request = functools.partial(session.request, timeout=(10, 60))
        return session


class Tables:
    def __init__(self, endpoints: Endpoints) -> None:
        self._url, s3 = endpoints.url("iceberg") or "", endpoints.properties("s3")
        properties = {
            "uri": self._url,
            "s3.endpoint": endpoints.url("s3") or "",
            "s3.access-key-id": s3["access_key"],
            "s3.secret-access-key": s3["secret_key"],
            "s3.region": s3["region"],
            "py-io-impl": "pyiceberg.io.pyarrow.PyArrowFileIO",
        }
        with self._service_errors():
            self._catalog = _Catalog("lake", **properties | dict(endpoints.properties("iceberg")))

    @contextmanager
    def _service_errors(self) -> Iterator[None]:
        try:
            yield
        except _FAILURES as error:
            if "support equality deletes" in str(error):
                raise UnreadableError("The table has equality deletes, which the lab cannot read.") from None
            raise ServiceError(f"The catalog at {self._url} failed: {error}", "See `lab status`.") from None

    def _load(self, table: str) -> Table | None:
        with self._service_errors():
            try:
                loaded: Table = self._catalog.load_table(table)
            except (exceptions.NoSuchTableError, exceptions.NoSuchNamespaceError):
                return None
        return loaded

    def exists(self, table: str) -> bool:
        return self._load(table) is not None

    def create_namespace(self, table: str) -> None:
        with self._service_errors():
            self._catalog.create_namespace_if_not_exists(table.rpartition(".")[0])

    def create(self, table: str, columns: Mapping[str, str]) -> None:
        fields = [
            {"id": number, "name": name, "type": spelling.replace(" ", ""), "required": False}
            for number, (name, spelling) in enumerate(columns.items(), start=1)
        ]
        # A streaming job commits often, and would otherwise leave a metadata file for every commit.
        properties = {"write.metadata.delete-after-commit.enabled": "true"}
        with self._service_errors():
            self._catalog.create_table(
                table, Schema.model_validate({"fields": fields}), properties=properties
            )

    def drop(self, table: str) -> None:
        if self.exists(table):
            with self._service_errors():
                self._catalog.purge_table(table)

    def version(self, table: str) -> int | None:
        """Return the last snapshot that changed any data. An idle Flink job keeps committing empty ones."""
        loaded = self._load(table)
        snapshots = {each.snapshot_id: each for each in loaded.snapshots()} if loaded else {}
        snapshot = loaded.current_snapshot() if loaded else None
        while snapshot:
            summary = snapshot.summary.additional_properties if snapshot.summary else {}
            if any(key.startswith(("added-", "deleted-", "removed-")) for key in summary):
                return snapshot.snapshot_id
            snapshot = snapshots.get(snapshot.parent_snapshot_id or -1)
        return None

    def location(self, table: str) -> str:
        with self._service_errors():
            return str(self._catalog.load_table(table).location())

    def batches(self, table: str, *, as_stored: bool = False) -> Iterator[Any]:
        """Yield the table's present rows as Arrow record batches.

        pyiceberg holds a whole file in memory. With `as_stored`, a file that needs no deletes or changes of
        schema applied is streamed, with the types that Arrow gives its columns.
        """
        from pyiceberg.io.pyarrow import ArrowScan

        with self._service_errors():
            scan = self._catalog.load_table(table).scan()
            reader = ArrowScan(scan.table_metadata, scan.io, scan.projection(), scan.row_filter)
            # File by file: given them all, it reads ahead without limit, and soon holds the whole table.
            for task in scan.plan_files():
                if as_stored and not task.delete_files and task.file.file_size_in_bytes > _SMALL_FILE_BYTES:
                    with scan.io.new_input(task.file.file_path).open() as file:
                        if stream := _stream(file, scan.projection()):
                            yield from stream
                            continue
                yield from reader.to_record_batches([task])


def _stream(file: Any, schema: Schema) -> Iterator[Any] | None:
    """Stream a Parquet file, if its columns have the ids and names that the table's have now."""
    from pyarrow.parquet import ParquetFile
    from pyiceberg.io.pyarrow import pyarrow_to_schema

    parquet = ParquetFile(file, buffer_size=_SMALL_FILE_BYTES, pre_buffer=False)
    try:
        same = index_name_by_id(pyarrow_to_schema(parquet.schema_arrow)) == index_name_by_id(schema)
    except (ValueError, TypeError):
        # Another tool wrote it, without ids or with types that Iceberg converts.
        return None
    return parquet.iter_batches(BATCH_ROWS, use_threads=False) if same else None
