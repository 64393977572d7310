"""This store makes Iceberg tables usable as datasets."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Annotated, Any
from urllib.parse import urlsplit

import msgspec

from lab.components.iceberg.partitions import partition_mistakes, partition_of
from lab.components.s3.server import WAREHOUSE_BUCKET
from lab.components.s3.store import objects
from lab.core.columns import Columns, Tabular, column_mistakes
from lab.core.rows import Row
from lab.core.store import BATCH_ROWS, Batch, Clients, Mistake, Store

if TYPE_CHECKING:
    from lab.components.iceberg.tables import Tables
    from lab.definition.lab import Lab
    from lab.lineage.model.graph import Name

# A catalog's namespace may be any URI. But a table often has the name of the topic or database that feeds it.
_OTHER_SYSTEM = re.compile(
    r"(kafka|pubsub|postgres(ql)?|mysql|mssql|sqlserver|oracle|db2|mongodb|cassandra|redshift|snowflake|bigquery)\b"
)


class TableSpec(Tabular, frozen=True):
    """An Iceberg table, with its columns if the lab is to create it."""

    table: Annotated[str, msgspec.Meta(pattern=r"^[\w-]+(\.[\w-]+)+$")]
    partition_by: tuple[Annotated[str, msgspec.Meta(min_length=1)], ...] = ()


def tables(clients: Clients) -> "Tables":
    from lab.components.iceberg.tables import Tables

    return clients.get(Tables)


class TableStore(Store[TableSpec]):
    key = "table"
    model = TableSpec

    @classmethod
    def mistakes(cls, spec: TableSpec) -> Iterator[Mistake]:
        for key in ("seed", "partition_by"):
            if getattr(spec, key) and not spec.columns:
                yield (
                    (key,),
                    f"a table with `{key}` needs `columns`",
                    "Add them, so that the lab can create it.",
                )
        yield from partition_mistakes(spec.partition_by, spec.columns)

    @classmethod
    def warnings(cls, spec: TableSpec, lab: "Lab") -> Iterator[str]:
        sources = [partition_of(entry, spec.columns).column for entry in spec.partition_by]
        unkeyed = ", ".join(column for column in sources if column not in spec.key)
        if spec.key and unkeyed and any("flink" in lab.engine_of(name).name for name in lab.file.pipelines):
            yield (
                f"Flink cannot write to {spec.table}: to upsert, it needs every column of `partition_by` in "
                f"`key`. Add {unkeyed} to the key if a row's value never changes, or else partition by "
                f'"bucket(4, {spec.key[0]})".'
            )

    @classmethod
    def column_mistakes(cls, columns: Mapping[str, str]) -> Iterator[Mistake]:
        return column_mistakes(columns)

    @classmethod
    def prepare_own_server(cls, clients: Clients) -> None:
        objects(clients).ensure_bucket(WAREHOUSE_BUCKET)
        for name in tables(clients).names():
            unused = map(urlsplit, tables(clients).tidy(name))
            keys = [each.path.lstrip("/") for each in unused if each.netloc == WAREHOUSE_BUCKET]
            objects(clients).delete(WAREHOUSE_BUCKET, keys)

    @classmethod
    def rebuildable(cls, spec: TableSpec) -> bool:
        return bool(spec.columns) and not spec.seed

    @property
    def identity(self) -> str:
        return f"table:{self.spec.table}"

    def is_named(self, name: "Name") -> bool:
        return name.name == self.spec.table and not _OTHER_SYSTEM.match(name.namespace)

    def exists(self) -> bool:
        return tables(self.clients).exists(self.spec.table)

    def create(self, workers: int) -> None:
        """A table without columns is left for a job to create."""
        tables(self.clients).create_namespace(self.spec.table)
        if self.spec.columns:
            self._create(self.spec.columns)

    def _create(self, columns: Columns) -> None:
        tables(self.clients).create(self.spec.table, columns, self.spec.key, self.spec.partition_by)

    def load(self, rows: Sequence[Row]) -> None:
        tables(self.clients).append(self.spec.table, rows, self.columns)

    def delete(self) -> None:
        tables(self.clients).drop(self.spec.table)

    def recreate(self, further_columns: Mapping[str, str]) -> None:
        self.delete()
        self._create({**self.spec.columns, **further_columns})
        # A job that was stopped before a commit leaves data files that no table lists, and no purge finds.
        location = urlsplit(tables(self.clients).location(self.spec.table))
        objects(self.clients).empty(location.netloc, f"{location.path.strip('/')}/data")

    def version(self) -> str:
        return str(tables(self.clients).version(self.spec.table))

    def read(self) -> Iterator[dict[str, Any]]:
        for batch in tables(self.clients).batches(self.spec.table):
            for start in range(0, batch.num_rows, BATCH_ROWS):
                yield from batch.slice(start, BATCH_ROWS).to_pylist()

    def arrow(self) -> Any:
        return tables(self.clients).arrow(self.spec.table)

    def scan(self) -> Iterator[Batch]:
        from lab.components.s3.formats import arrow_batches

        return arrow_batches(tables(self.clients).batches(self.spec.table, as_stored=True))
