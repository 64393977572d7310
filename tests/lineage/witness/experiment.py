"""Find a statement's true lineage in DuckDB, by changing one input column at a time."""

import copy
import json
import re
from collections import Counter
from typing import NamedTuple

import duckdb

from benchmarks import corpus
from lab.lineage.model.columns import overlaps
from lab.lineage.model.graph import Name
from tests.lineage.making import event, lineage

STORE = "duckdb://shop"
JOB = Name("lab", "shape")
# No query makes these out of the seeds, so where one turns up, a changed value has travelled there.
_MARK = "qzq"
_LARGE = 7_000_000_000


class Truth(NamedTuple):
    """`changed` and `copied` hold pairs of an input, such as `orders.note`, and an output column."""

    target: str
    fields: list
    changed: set
    copied: set


def _type(spec):
    if isinstance(spec, dict):
        return f"struct({', '.join(f'{name} {_type(each)}' for name, each in spec.items())})"
    return f"{_type(spec[0])}[]" if isinstance(spec, list) else {"long": "bigint", "string": "varchar"}[spec]


def _fields(columns):
    """Return a schema facet's fields for DuckDB's types."""
    return [
        {"name": name, "type": kind.id, "fields": _fields(kind.children) if kind.id == "struct" else []}
        for name, kind in columns
    ]


def _leaves(fields, prefix=""):
    for field in fields:
        name = prefix + field["name"]
        yield from _leaves(field["fields"], f"{name}.") if field["fields"] else [name]


def _at(row, path):
    for part in path.split("."):
        row = row and row[part]
    return row


def _marked(value, number):
    if isinstance(value, list):
        return [_marked(each, number) for each in value]
    return value and (f"{_MARK}{number}{value}" if isinstance(value, str) else value + _LARGE)


def _has_mark(value):
    if isinstance(value, dict | list | tuple):
        return any(map(_has_mark, value.values() if isinstance(value, dict) else value))
    text = str(value).lower()
    # A hash can begin with any digits, and is longer than these numbers.
    return _MARK in text or bool(re.fullmatch(r"-?\d{10,16}(\.\d*)?", text))


def _variants(rows, path, *, is_key):
    """Yield the rows with marks in the column, with its values moved on, and with one value for all."""
    *above, last = path.split(".")
    values = [_at(row, path) for row in rows]
    for new in (
        [_marked(each, number) for number, each in enumerate(values)],
        [_marked(each, 0) if number % 2 else each for number, each in enumerate(values)],
        values[1:] + values[:1],
        *([] if is_key else [values[-1:] * len(values)]),
    ):
        changed = copy.deepcopy(rows)
        for row, value in zip(changed, new, strict=True):
            (_at(row, ".".join(above)) if above else row)[last] = value
        yield changed


class Shop:
    """The corpus's tables are here once as seeded, and once more for each change to each column."""

    def __init__(self):
        self._db = duckdb.connect(config={"threads": 1, "autoinstall_known_extensions": False})
        self._db.execute("create schema shop; create temp macro shout(text) as upper(text)")
        self.fields, self._changes = {}, {}
        for name, spec in corpus.tables().items():
            rows = list(map(json.loads, (corpus.FOLDER / spec["seed"]).read_text().splitlines()))
            columns = ", ".join(f"{column} {_type(each)}" for column, each in spec["columns"].items())
            self._db.execute(f"create table shop.{name} ({columns}, primary key ({spec['key'][0]}))")
            self._load(f"shop.{name}", rows)
            self.fields[name] = self._describe(f"from shop.{name}")
            self._changes[name] = []
            for path in _leaves(self.fields[name]):
                for changed in _variants(rows, path, is_key=path in spec["key"]):
                    table = f"{name}_{len(self._changes[name])}"
                    self._db.execute(f"create table {table} ({columns}, primary key ({spec['key'][0]}))")
                    self._load(table, changed)
                    self._changes[name].append((f"{name}.{path}", table))

    def _load(self, table, rows):
        types = {name: kind for name, kind, *_ in self._db.execute(f"describe {table}").fetchall()}
        query = f"insert into {table} select r.* from (select unnest(from_json(?, ?)) as r)"
        self._db.execute(query, [json.dumps(rows), json.dumps([types])])

    def _describe(self, query):
        result = self._db.sql(query)
        return _fields(zip(result.columns, result.types, strict=True))

    def inputs(self, sql):
        return [name for name in self.fields if f"shop.{name}" in sql]

    def _run(self, sql, is_query, swap=None):
        """Return the values of each column of the result, with one table swapped for a changed one."""
        target = "shop.contacts"
        if swap:
            sql = sql.replace(f"shop.{swap[0]}", swap[1])
            target = swap[1] if swap[0] == "contacts" else target
        self._db.begin()
        try:
            result = self._db.execute(sql if is_query else f"{sql}; from {target}")
            names, rows = [each[0] for each in result.description], result.fetchall()
        finally:
            self._db.rollback()
        return [dict(zip(names, row, strict=True)) for row in rows]

    def truth(self, sql, *, is_query=True):
        fields = self._describe(sql) if is_query else self.fields["contacts"]
        truth = Truth("result" if is_query else "contacts", fields, set(), set())
        before = self._run(sql, is_query)
        for name in self.inputs(sql):
            for source, table in self._changes[name]:
                after = self._run(sql, is_query, (name, table))
                for column in _leaves(fields):
                    old, new = ([_at(row, column) for row in rows] for rows in (before, after))
                    if Counter(map(repr, old)) != Counter(map(repr, new)):
                        truth.changed.add((source, column))
                    if _has_mark(new) and not _has_mark(old):
                        truth.copied.add((source, column))
        # What a table held before the statement is no lineage.
        own = {(f"contacts.{column}", column) for column in _leaves(fields) if not is_query}
        return truth._replace(changed=truth.changed - own, copied=truth.copied - own)

    def witness(self, sql, truth, dialect="duckdb", *, without_schema=()):
        """Return the index of a job that sends its SQL and schemas, and no column lineage."""

        def table(name, fields):
            facets = {} if name in without_schema else {"schema": {"fields": fields}}
            return {"namespace": STORE, "name": f"shop.{name}", "facets": facets}

        is_only_written = sql.startswith("insert")
        names = [name for name in self.inputs(sql) if name != truth.target or not is_only_written]
        inputs = [table(name, self.fields[name]) for name in names]
        sent = event(JOB.name, inputs=inputs, outputs=[table(truth.target, truth.fields)])
        sent["job"]["facets"]["sql"] = {"query": sql, "dialect": dialect}
        return lineage([sent]).with_sql().index


def pair(edge):
    return f"{edge.source.name.removeprefix('shop.')}.{edge.source.field}", edge.target.field


def unknown(index):
    """Return the pairs of an input table and an output column between which there is an unknown hop."""
    return {(gap.source.name.removeprefix("shop."), field) for gap in index.gaps() for field in gap.fields}


def missed(index, truth):
    """List what the experiment has shown, and the graph neither states nor calls unknown."""
    gaps = unknown(index)

    def is_covered(source, column, edges):
        return any(
            table == source.partition(".")[0] and overlaps(field, column) for table, field in gaps
        ) or any(overlaps(start, source) and overlaps(end, column) for start, end in map(pair, edges))

    edges = index.graph.column_edges
    raw = [edge for edge in edges if edge.direct and not edge.masked]
    return [
        *(f"{each[0]} changes {each[1]}" for each in sorted(truth.changed) if not is_covered(*each, edges)),
        *(f"{each[0]} arrives in {each[1]}" for each in sorted(truth.copied) if not is_covered(*each, raw)),
    ]
