"""Iceberg tables are created, read and dropped through pyiceberg."""

import functools
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from pyiceberg import exceptions
from pyiceberg.catalog.rest import RestCatalog
from pyiceberg.schema import Schema, index_name_by_id
from pyiceberg.table import Table
from pyiceberg.table.update import AssertRefSnapshotId, RemoveSnapshotsUpdate

from lab.components.iceberg.upkeep import TABLE_DEFAULTS, changes_data, expirable, lineage_of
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
        with self._service_errors():
            self._catalog.create_table(
                table, Schema.model_validate({"fields": fields}), properties=dict(TABLE_DEFAULTS)
            )

    def drop(self, table: str) -> None:
        if self.exists(table):
            with self._service_errors():
                self._catalog.purge_table(table)

    def version(self, table: str) -> int | None:
        """Return the last snapshot that changed any data."""
        loaded = self._load(table)
        ancestors = lineage_of(loaded.current_snapshot(), loaded.snapshots()) if loaded else []
        return next((each.snapshot_id for each in ancestors if changes_data(each)), None)

    def names(self, namespace: tuple[str, ...] = ()) -> Iterator[tuple[str, ...]]:
        with self._service_errors():
            for each in self._catalog.list_namespaces(namespace):
                yield from self._catalog.list_tables(each)
                yield from self.names(each)

    def tidy(self, name: tuple[str, ...]) -> set[str]:
        """Set the defaults that a table lacks, expire its empty snapshots, and return the unused files."""
        try:
            table = self._catalog.load_table(name)
            if lacking := {key: TABLE_DEFAULTS[key] for key in TABLE_DEFAULTS.keys() - table.properties}:
                table.transaction().set_properties(lacking).commit_transaction()
            named = {ref.snapshot_id for ref in table.refs().values()}
            expired = expirable(lineage_of(table.current_snapshot(), table.snapshots()), named)
            if not expired:
                return set()
            # pyiceberg's own expiry searches all snapshots for each one that it is given.
            removal = RemoveSnapshotsUpdate.model_validate(
                {"snapshot-ids": [each.snapshot_id for each in expired]}
            )
            unchanged = AssertRefSnapshotId.model_validate(
                {"ref": "main", "snapshot-id": table.metadata.current_snapshot_id}
            )
            left = self._catalog.commit_table(table, (unchanged,), (removal,)).metadata.snapshots
        except (exceptions.CommitFailedException, exceptions.CommitStateUnknownException, *_FAILURES):
            # A job has committed meanwhile, or the table is unreadable. The lab can start all the same.
            return set()
        return {each.manifest_list for each in expired} - {each.manifest_list for each in left}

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
