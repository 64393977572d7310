"""Get an emitter's lineage of some shapes, with the rows that its engine made of them."""

import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.corpus import Shape
from benchmarks.scoreboard import duck
from lab.core.columns import Columns
from lab.core.errors import CheckError
from lab.core.progress import Progress
from lab.core.rows import Row
from lab.definition.settings import read_settings
from lab.lifecycle.lineage import lineage_in
from lab.lifecycle.session import open_session
from lab.lineage.model.graph import Name
from lab.lineage.model.sources import Lineage, lineage_of
from lab.testing import Lab


class Report(NamedTuple):
    lineage: Lineage
    # These two are by the datasets' names in the lab file.
    nodes: Mapping[str, Name]
    rows: Mapping[str, Sequence[Row]]


def report_of_lab(file: Path, progress: Progress) -> Report:
    """Run `lab up` in a home of its own. Where a job fails, the other shapes can still be judged."""
    with tempfile.TemporaryDirectory() as folder, Lab(Path(folder, "home")) as lab:
        up = lab.cli("up", "--file", file, "--runtime", "native", "--lineage", "journal", exit_code=None)
        if up.returncode not in (0, 1):
            raise CheckError(f"The lab did not start:\n{up.stderr}", "Mend that, and run this again.")
        if up.returncode:
            progress.warn(f"`lab up` failed:\n{up.stdout}{up.stderr}")
        settings = replace(read_settings(), home=lab.home)
        with open_session(settings, Progress()) as session:
            lineage = lineage_of(list(lineage_in(settings, session.home.state).events()), store="journal")
            stores = session.context.datasets.items()
            return Report(
                lineage,
                {
                    name: next((each.id for each in store.nodes(lineage.graph)), Name("unreported", name))
                    for name, store in stores
                },
                {name: list(store.read()) if store.exists() else [] for name, store in stores},
            )


def report_of_witness(shapes: Sequence[Shape]) -> Report:
    """Have the witness read jobs that send their SQL and schemas, and no column lineage."""
    schemas = {name: duck.TABLES[name]["columns"] for name in duck.SOURCES}
    schemas |= {shape.name: duck.columns(shape.name) for shape in shapes}
    nodes = {name: Name("duckdb://shop", f"shop.{name}") for name in schemas}

    def table(name: str) -> dict[str, Any]:
        facets = {"schema": {"fields": _fields(schemas[name])}}
        return {"namespace": nodes[name].namespace, "name": nodes[name].name, "facets": facets}

    def event(shape: Shape) -> dict[str, Any]:
        sql = {"query": duck.own_sql(shape), "dialect": "duckdb"}
        inputs = [name for name in duck.SOURCES if f"shop.{name}" in shape.sql]
        inputs += [] if shape.is_query or shape.sql.startswith("insert") else [shape.name]
        return {
            "eventType": "COMPLETE",
            "eventTime": "2025-01-01T00:00:00Z",
            "run": {"runId": shape.name},
            "job": {"namespace": "lab", "name": shape.name, "facets": {"sql": sql}},
            "inputs": list(map(table, inputs)),
            "outputs": [table(shape.name)],
        }

    seeds = {name: duck.seed(name) for name in duck.TABLES}
    rows = {shape.name: duck.result(shape, seeds) for shape in shapes}
    return Report(lineage_of(list(map(event, shapes)), store="events").with_sql(), nodes, rows)


def _fields(columns: Columns) -> list[dict[str, Any]]:
    return [
        {"name": name, "fields": _fields(kind) if isinstance(kind, dict) else []}
        for name, kind in columns.items()
    ]
