"""This store makes the tables and views of the source database usable as datasets."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Annotated, Any

import msgspec

from lab.components.database.sql import LONGEST_NAME_BYTES
from lab.core.columns import Tabular
from lab.core.rows import Row, arrow_table
from lab.core.store import Batch, Mistake, Store

if TYPE_CHECKING:
    from lab.components.database.tables import Table
    from lab.lineage.model.graph import Name

NAME_IN_LINEAGE = "database:5432"
_SYSTEM_COLUMNS = ("tableoid", "xmin", "cmin", "xmax", "cmax", "ctid")


class SqlTableSpec(Tabular, frozen=True):
    """A PostgreSQL table, as SCHEMA.TABLE. Without columns, a job creates it, and it may be a view."""

    sql_table: Annotated[str, msgspec.Meta(pattern=r"^[^.]+(\.[^.]+)?$")]

    @property
    def parts(self) -> tuple[str, str]:
        schema, _, name = self.sql_table.rpartition(".")
        return schema or "public", name


class SqlTableStore(Store[SqlTableSpec]):
    key = "sql_table"
    model = SqlTableSpec

    @classmethod
    def mistakes(cls, spec: SqlTableSpec) -> Iterator[Mistake]:
        named: list[tuple[tuple[str, ...], str]] = [(("sql_table",), each) for each in spec.parts]
        for keys, name in [*named, *((("columns", each), each) for each in spec.columns)]:
            if not (name.isprintable() and 0 < len(name.encode()) <= LONGEST_NAME_BYTES):
                remedy = f"Give it 1 to {LONGEST_NAME_BYTES} bytes of printable text."
                yield keys, f"{name!r} is no name that PostgreSQL can keep", remedy
            elif keys[0] == "columns" and name in _SYSTEM_COLUMNS:
                yield keys, f"PostgreSQL has a column {name} of its own in every table", "Rename it."
        if spec.seed and not spec.columns:
            yield ("seed",), "the seed of a `sql_table` needs `columns`", "Add them."

    @classmethod
    def row_mistake(cls, spec: SqlTableSpec, row: Row) -> tuple[str, str] | None:
        for column, value in row.items():
            if _holds_nul(value):
                return f"column {column} holds a NUL character, which PostgreSQL cannot keep", "Take it out."
        return None

    @property
    def _table(self) -> "Table":
        from lab.components.database.tables import Table

        return Table(self.clients.endpoints, *self.spec.parts)

    @property
    def identity(self) -> str:
        return f"sql_table:{'.'.join(self.spec.parts)}"

    def is_named(self, name: "Name") -> bool:
        database = self.clients.endpoints.properties("database")
        scheme, _, address = name.namespace.partition("://")
        return (
            scheme in ("postgres", "postgresql")
            and address.lower() in (NAME_IN_LINEAGE, f"{database['host']}:{database['port']}")
            and name.name == ".".join((database["dbname"], *self.spec.parts))
        )

    def exists(self) -> bool:
        return self._table.exists()

    def create(self, workers: int) -> None:
        self._table.create(self.columns, self.spec.key)

    def delete(self) -> None:
        self._table.drop()

    def version(self) -> str:
        return self._table.version()

    def load(self, rows: Sequence[Row]) -> None:
        self._table.insert(rows, self.columns)

    def read(self) -> Iterator[dict[str, Any]]:
        for batch in self._table.batches():
            yield from batch

    def arrow(self) -> Any:
        """A statement may have changed the columns since the lab created the table."""
        rows = list(self.read())
        # A column that is not declared has the type of its values, or is text where there are none.
        kinds = {
            name: self.columns.get(name, "" if rows else "string") for name in self._table.column_names()
        }
        return arrow_table(rows, kinds)

    def scan(self) -> Iterator[Batch]:
        for batch in self._table.batches() if self.exists() else ():
            yield {name: [row[name] for row in batch] for name in batch[0]}


def _holds_nul(value: object) -> bool:
    if isinstance(value, dict | list):
        return any(map(_holds_nul, value.values() if isinstance(value, dict) else value))
    return isinstance(value, str) and "\0" in value
