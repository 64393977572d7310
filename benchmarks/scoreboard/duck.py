"""Run a shape in DuckDB, and describe its tables as a lab file would."""

import functools
import json
from collections.abc import Mapping, Sequence
from typing import Any

import duckdb

from benchmarks import corpus
from benchmarks.corpus import Shape
from lab.core.columns import Columns, ColumnType
from lab.core.rows import Row, arrow_table

# The table that the corpus's statements change. Here each has a copy of its own, under the shape's name.
CHANGED = "contacts"
TABLES = corpus.tables()
SOURCES = [name for name in TABLES if name != CHANGED]
SHAPES = {shape.name: shape for shape in corpus.shapes("duckdb")}
_TYPES = {"bigint": "long", "hugeint": "long", "integer": "long", "varchar": "string"}


def own_sql(shape: Shape) -> str:
    return shape.sql.replace(f"shop.{CHANGED}", f"shop.{shape.name}")


def seed(table: str) -> list[dict[str, Any]]:
    return list(map(json.loads, (corpus.FOLDER / TABLES[table]["seed"]).read_text("utf-8").splitlines()))


def result(shape: Shape, tables: Mapping[str, Sequence[Row]]) -> list[dict[str, Any]]:
    """Return the rows that the shape leaves in its table, given the corpus's tables that it names."""
    database = _database()
    for name in (each for each in TABLES if f"shop.{each}" in shape.sql):
        database.execute(f"delete from shop.{name}")
        database.from_arrow(arrow_table(tables[name], TABLES[name]["columns"])).insert_into(f"shop.{name}")
    answer = database.execute(shape.sql if shape.is_query else f"{shape.sql}; from shop.{CHANGED}")
    names = [each[0] for each in answer.description]
    return [dict(zip(names, row, strict=True)) for row in answer.fetchall()]


def columns(name: str) -> Columns:
    """Return the columns of a shape's table."""
    shape = SHAPES[name]
    relation = _database().sql(shape.sql if shape.is_query else f"from shop.{CHANGED}")
    return dict(zip(relation.columns, map(_lab_type, relation.types), strict=True))


@functools.cache
def _database() -> duckdb.DuckDBPyConnection:
    # With one thread, an aggregate takes its rows in the same order every time.
    database = duckdb.connect(config={"threads": 1, "autoinstall_known_extensions": False})
    database.execute("create schema shop; create macro shout(text) as upper(text)")
    for name, spec in TABLES.items():
        members = ", ".join(f"{column} {_sql_type(kind)}" for column, kind in spec["columns"].items())
        database.execute(f"create table shop.{name} ({members}, primary key ({', '.join(spec['key'])}))")
    return database


def _sql_type(kind: ColumnType) -> str:
    if isinstance(kind, dict):
        return f"struct({', '.join(f'{name} {_sql_type(each)}' for name, each in kind.items())})"
    # DuckDB knows `long` and `string`.
    return f"{_sql_type(kind[0])}[]" if isinstance(kind, list) else kind


def _lab_type(kind: Any) -> ColumnType:
    if kind.id == "struct":
        return {name: _lab_type(each) for name, each in kind.children}
    return [_lab_type(kind.children[0][1])] if kind.id == "list" else _TYPES[kind.id]
