"""Spell names, types and values for PostgreSQL. Names are quoted, and values stay out of statements."""

import math
from collections.abc import Sequence

from lab.core.columns import DECIMAL, Columns, ColumnType
from lab.core.rows import Row, as_json

# PostgreSQL would cut a longer name short without an error.
LONGEST_NAME_BYTES = 63
_TYPES = {"int": "integer", "long": "bigint", "float": "real", "double": "double precision", "string": "text"}


def quoted(*names: str) -> str:
    return ".".join('"' + name.replace('"', '""') + '"' for name in names)


def sql_type(kind: ColumnType) -> str:
    """A list of plain values is an array. Whatever else is nested is JSON, which every client can read."""
    if isinstance(kind, list) and isinstance(kind[0], str):
        return f"{sql_type(kind[0])}[]"
    if not isinstance(kind, str):
        return "jsonb"
    if decimal := DECIMAL.fullmatch(kind):
        return f"numeric({decimal[1]},{decimal[2]})"
    return "bytea" if kind == "binary" or kind.startswith("fixed") else _TYPES.get(kind, kind)


def create_table(table: str, columns: Columns, key: Sequence[str]) -> str:
    """With a full replica identity, the log holds the whole row from before an update or a delete."""
    parts = [f"{quoted(name)} {sql_type(kind)}" for name, kind in columns.items()]
    parts += [f"PRIMARY KEY ({', '.join(map(quoted, key))})"] if key else []
    return f"CREATE TABLE {table} ({', '.join(parts)}); ALTER TABLE {table} REPLICA IDENTITY FULL"


def as_records(rows: Sequence[Row], columns: Columns) -> str:
    """Return the JSON from which `json_populate_recordset` makes these rows."""
    in_json = {name for name, kind in columns.items() if sql_type(kind) == "jsonb"}
    records = [
        {name: each if name in in_json else _plain(each) for name, each in row.items()} for row in rows
    ]
    return as_json(records).decode()


def _plain(value: object) -> object:
    if isinstance(value, list):
        return [_plain(each) for each in value]
    if isinstance(value, bytes):
        return f"\\x{value.hex()}"
    # JSON would make a null of it.
    return str(value) if isinstance(value, float) and not math.isfinite(value) else value


def version_query(table: str) -> str:
    """Digest the names of the columns and every row, in any order.

    PostgreSQL's counters of changes lag, are lost in a crash, and do not exist for a view.
    """
    blank = f"(SELECT t.* FROM (SELECT) AS one LEFT JOIN {table} AS t ON false) AS blank"
    return (
        f"SELECT concat_ws(':', (SELECT md5(to_json(blank.*)::text) FROM {blank}), count(*), "
        f"sum(hashtextextended(ROW(t.*)::text, 0))) FROM {table} AS t"
    )
