"""Iceberg tables are created, read and dropped through pyiceberg."""

import functools
import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from pyiceberg import exceptions
from pyiceberg.catalog.rest import RestCatalog
from pyiceberg.table import Table
from pyiceberg.table.update import AssertRefSnapshotId, RemoveSnapshotsUpdate

from lab.components.iceberg.upkeep import TABLE_DEFAULTS, changes_data, expirable, lineage_of
from lab.core.columns import Columns
from lab.core.endpoints import Endpoints
from lab.core.errors import InputError, ServiceError
from lab.core.rows import Row
from lab.core.store import UnreadableError

# The errors of `requests` and pyarrow are OSErrors; an answer of HTML is a ValueError.
_FAILURES = (
    OSError,
    ValueError,
    exceptions.RESTError,
    exceptions.NoSuchTableError,
    exceptions.NoSuchNamespaceError,
)


class _Catalog(RestCatalog):
    """This client adds timeouts, since pyiceberg would wait for ever for a server that says nothing."""

    def _create_session(self) -> Any:
        session: Any = super()._create_session()
        session.request = functools.partial(session.request, timeout=(10, 60))
        return session


class Tables:
    def __init__(self, endpoints: Endpoints) -> None:
        self._url, s3 = endpoints.url("iceberg") or "", endpoints.properties("s3")
        self._s3_url = endpoints.url("s3") or ""
        properties = {
            "uri": self._url,
            "s3.endpoint": self._s3_url,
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

    def create(self, table: str, columns: Columns, key: Sequence[str], partition_by: Sequence[str]) -> None:
        from lab.components.iceberg.writing import UPSERT_PROPERTIES, partition_spec, schema_of

        schema = schema_of(columns, key)
        with self._service_errors():
            self._catalog.create_table(
                table,
                schema,
                partition_spec=partition_spec(partition_by, columns, schema),
                properties=TABLE_DEFAULTS | (UPSERT_PROPERTIES if key else {}),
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

    def schema(self, table: str) -> dict[str, Any]:
        """Return the table's schema in Iceberg's JSON form."""
        return dict(json.loads(self._existing(table).schema().model_dump_json()))

    def append(self, table: str, rows: Sequence[Row], columns: Columns) -> None:
        from lab.components.iceberg.writing import append, has_columns

        loaded = self._existing(table)
        if not has_columns(loaded.schema(), columns):
            raise InputError(f"the table {table} has other columns than the lab file gives it")
        with self._service_errors():
            append(loaded, rows, columns)

    def batches(self, table: str, *, as_stored: bool = False) -> Iterator[Any]:
        """Yield the table's present rows as Arrow record batches."""
        return self._batches(self._existing(table), table, as_stored=as_stored)

    def arrow(self, table: str) -> Any:
        import pyarrow as pa

        loaded = self._existing(table)
        parts = [pa.Table.from_batches([batch]) for batch in self._batches(loaded, table)]
        if not parts:
            return pa.Table.from_batches([], loaded.schema().as_arrow())
        # Files differ in the width of their offsets.
        return pa.concat_tables(parts, promote_options="permissive")

    def _existing(self, table: str) -> Table:
        if loaded := self._load(table):
            return loaded
        remedy = "Give it `columns` and run `lab up`, or run the job that creates it."
        raise UnreadableError(f"The table {table} does not exist.", remedy)

    def _batches(self, loaded: Table, table: str, *, as_stored: bool = False) -> Iterator[Any]:
        from pyarrow import ArrowException

        from lab.components.iceberg.reading import present_rows

        try:
            yield from present_rows(loaded.metadata, loaded.io, as_stored=as_stored)
        except FileNotFoundError:
            cause = f"A file that the table {table} lists is missing from the object store."
            raise UnreadableError(cause, "`lab reset` empties the table.") from None
        except (ArrowException, EOFError, OSError) as error:
            # Arrow raises a plain OSError both for a failed request and for a page that does not decode.
            if "AWS Error" in str(error):
                cause = f"The S3 store at {self._s3_url} failed: {error}"
                raise ServiceError(cause, "See `lab status`.") from None
            # Its text may quote a value.
            cause = f"A file of the table {table} is damaged, or has other types ({type(error).__name__})."
            raise UnreadableError(cause, "`lab reset` empties the table.") from None
        except (ValueError, TypeError, NotImplementedError, exceptions.ResolveError) as error:
            raise UnreadableError(f"The lab cannot read the table {table}: {error}") from None
