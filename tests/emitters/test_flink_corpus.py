"""The Table helper is judged on each shape, as the real Flink plans it, by what DuckDB really does."""

import uuid

import pytest
from lineage_emitters._events import Reporter, as_input, as_output
from lineage_emitters._plan.lineage import derive
from openlineage.client.event_v2 import RunState

from benchmarks import corpus
from benchmarks.corpus import Shape
from benchmarks.scoreboard import flink
from tests.emitters.further_shapes import FURTHER
from tests.emitters.plans import load
from tests.emitters.real_flink import fetch_flink, run_script
from tests.lineage.making import lineage
from tests.lineage.witness.experiment import STORE, Shop, missed, pair, unknown

pytestmark = pytest.mark.engines
DUCKDB = {shape.name: shape for shape in corpus.shapes("duckdb")}
FLINK = {shape.name: shape for shape in corpus.shapes("flink")}
for name, text in FURTHER.items():
    spellings = (text, text) if isinstance(text, str) else text
    DUCKDB[name], FLINK[name] = (Shape(name, each) for each in spellings)
# A marked value finds no partner in a join, so the experiment cannot see these arrive.
MATCHED = {
    "set_intersect": {("customers.name", "name")},
    "intersect_all": {(f"{t}.{c}", c) for t in ("customers", "leads") for c in ("name", "country")},
    # Flink groups the rows of both sides together, so its plan has the second side as a source too.
    "except_all": {("leads.name", "name"), ("leads.country", "country")},
    "star_qualified": {("orders.customer_id", "customer_id")},
    "star_using": {("orders.customer_id", "customer_id"), ("customers.customer_id", "customer_id")},
}
TYPES = {"varchar": "STRING", "bigint": "BIGINT", "hugeint": "BIGINT", "list": "ARRAY<STRING>"}


def columns(fields):
    return ", ".join(
        f"`{each['name']}` " + (f"ROW<{columns(each['fields'])}>" if each["fields"] else TYPES[each["type"]])
        for each in fields
    )


@pytest.fixture(scope="module")
def shop():
    return Shop()


@pytest.fixture(scope="module")
def truths(shop):
    return {name: shop.truth(DUCKDB[name].sql, is_query=DUCKDB[name].is_query) for name in FLINK}


@pytest.fixture(scope="module")
def plans(shop, truths, tmp_path_factory):
    """Compile the scoreboard's own file, on a catalog in a folder."""
    folder = tmp_path_factory.mktemp("shapes")
    tables = shop.fields | {name: truth.fields for name, truth in truths.items()}
    targets = [flink.Target(FLINK[n], f"shop.{n}", [each["name"] for each in tables[n]]) for n in FLINK]
    for path, content in flink.files(targets).items():
        (folder / path).write_text(content)
    file = folder / flink.PIPELINE["file"]
    catalog = [
        f"CREATE CATALOG lake WITH ('type'='iceberg', 'catalog-type'='hadoop', 'warehouse'='file:{folder}')",
        "CREATE DATABASE lake.shop",
        *(f"CREATE TABLE lake.shop.`{name}` ({columns(fields)})" for name, fields in tables.items()),
    ]
    file.write_text(";\n".join([*catalog, file.read_text()]))
    found = load(run_script(fetch_flink(), folder, "compile_script.py", file))
    return {"job": found["job"], **{name: found[position] for position, name in enumerate(FLINK)}}


def derived(plan):
    tables = {".".join(node.table.path[1:]) for node in plan.nodes if node.table}
    return derive(plan, {}, {f"lake.{each}": (STORE, each) for each in tables}, strict=True)


@pytest.mark.parametrize("name", FLINK)
def test_the_edges_are_those_that_the_experiment_finds(plans, truths, sent_events, name):
    found, truth = derived(plans[name]), truths[name]
    reporter = Reporter(name, str(uuid.uuid4()), "BATCH", "FLINK")
    reporter.send(RunState.COMPLETE, map(as_input, found.inputs), map(as_output, found.outputs))
    index = lineage(sent_events()).index

    assert truth.changed
    assert missed(index, truth) == []
    assert unknown(index) == set()
    direct = [edge for edge in index.graph.column_edges if edge.direct]
    assert {pair(edge) for edge in direct} <= truth.changed
    assert {pair(edge) for edge in direct if not edge.masked} == truth.copied | MATCHED.get(name, set())
    assert {pair(edge)[0] for edge in index.graph.column_edges} <= {source for source, _ in truth.changed}


def test_shapes_that_share_a_job_and_its_scans_keep_their_own_edges(plans):
    def edges(output):
        uses = {**output.columns, "*": output.rows}
        return {
            (column, each.name, each.field, each.use if each.use.direct else None)
            for column in uses
            for each in uses[column]
        }

    together = {output.dataset.name: edges(output) for output in derived(plans["job"]).outputs}
    assert together == {f"shop.{name}": edges(*derived(plans[name]).outputs) for name in FLINK}
    scans = {name: sum(node.kind == "TableSourceScan" for node in plan.nodes) for name, plan in plans.items()}
    assert scans.pop("job") < sum(scans.values())
