"""This is the client of the tables and views in the source database."""

from collections.abc import Iterator, Sequence
from typing import Any

from lab.components.database import sql
from lab.components.database.connection import Connection, RefusedError, connected
from lab.core.columns import Columns
from lab.core.endpoints import Endpoints
from lab.core.rows import Row
from lab.core.store import BATCH_ROWS, UnreadableError, batched

_KINDS = {"v": "VIEW", "m": "MATERIALIZED VIEW", "f": "FOREIGN TABLE"}
_KEY = """
SELECT attname FROM pg_index JOIN pg_attribute ON attrelid = indrelid AND attnum = ANY (indkey)
WHERE indrelid = to_regclass(:table) AND indisprimary ORDER BY array_position(indkey, attnum)
"""


def version_of(endpoints: Endpoints, name: str) -> str:
    """Return the version of a table or a view, which is named as in SQL."""
    with connected(endpoints) as connection:
        [[table]] = connection.run("SELECT to_regclass(:name)::text", name=name)
        return connection.run(sql.version_query(table))[0][0] if table else "absent"


def first_absent(endpoints: Endpoints, names: Sequence[str]) -> str | None:
    """Return one of these tables and views, which are named as in SQL, that does not exist."""
    absent = "SELECT min(name) FROM unnest(CAST(:names AS text[])) AS name WHERE to_regclass(name) IS NULL"
    with connected(endpoints) as connection:
        name: str | None = connection.run(absent, names=list(names))[0][0]
    return name


class Table:
    """Each method opens a connection of its own, so none outlives a restart of the server."""

    def __init__(self, endpoints: Endpoints, schema: str, name: str) -> None:
        self._endpoints, self._schema, self._shown = endpoints, schema, f"{schema}.{name}"
        self._name = sql.quoted(schema, name)

    def exists(self) -> bool:
        with connected(self._endpoints) as connection:
            return self._kind(connection) is not None

    def create(self, columns: Columns, key: Sequence[str]) -> None:
        """Create the schema and, if it has columns, the table."""
        schema = sql.quoted(self._schema)
        with connected(self._endpoints) as connection:
            # IF NOT EXISTS would need the right to create schemas even where there is nothing to do.
            if connection.run("SELECT to_regnamespace(:schema)", schema=schema) == [[None]]:
                connection.run(f"CREATE SCHEMA {schema}")
            if columns:
                connection.run(sql.create_table(self._name, columns, key))

    def drop(self) -> None:
        """The views that are built on it go with it."""
        with connected(self._endpoints) as connection:
            if kind := self._kind(connection):
                connection.run(f"DROP {kind} {self._name} CASCADE")

    def insert(self, rows: Sequence[Row], columns: Columns) -> None:
        names = ", ".join(map(sql.quoted, columns))
        records = f"json_populate_recordset(NULL::{self._name}, $1)"
        with connected(self._endpoints) as connection:
            connection.run("BEGIN")
            for batch in batched(rows):
                # `run` would look for its own `:name` placeholders in the user's names.
                connection.execute_unnamed(
                    f"INSERT INTO {self._name} ({names}) SELECT {names} FROM {records}",
                    (sql.as_records(batch, columns),),
                )
            connection.run("COMMIT")

    def version(self) -> str:
        return version_of(self._endpoints, self._name)

    def batches(self) -> Iterator[list[dict[str, Any]]]:
        """Yield the rows of one moment, in the order of the primary key if there is one."""
        with connected(self._endpoints) as connection:
            key = ", ".join(sql.quoted(name) for [name] in connection.run(_KEY, table=self._name))
            select = f"SELECT * FROM {self._name}{f' ORDER BY {key}' if key else ''}"
            try:
                connection.run(f"BEGIN READ ONLY; DECLARE all_rows NO SCROLL CURSOR FOR {select}")
                while rows := connection.run(f"FETCH {BATCH_ROWS} FROM all_rows"):
                    names = [each["name"] for each in connection.columns]
                    yield [dict(zip(names, row, strict=True)) for row in rows]
            except RefusedError as refusal:
                # The message for a failing view may quote a value.
                said = refusal.cause if refusal.code.startswith("42") else f"SQLSTATE {refusal.code}."
                raise UnreadableError(f"{self._shown} cannot be read. {said}") from None

    def column_names(self) -> list[str]:
        with connected(self._endpoints) as connection:
            connection.run(f"SELECT * FROM {self._name} LIMIT 0")
            return [each["name"] for each in connection.columns]

    def _kind(self, connection: Connection) -> str | None:
        found = connection.run(
            "SELECT relkind FROM pg_class WHERE oid = to_regclass(:table)", table=self._name
        )
        return _KINDS.get(found[0][0], "TABLE") if found else None
