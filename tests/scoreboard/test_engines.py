"""The recorded scores are those of the real engines."""

import json

import pytest

from benchmarks.corpus import Shape
from benchmarks.scoreboard.emitters import EMITTERS
from benchmarks.scoreboard.page import recorded
from benchmarks.scoreboard.reports import report_of_witness
from benchmarks.scoreboard.scores import Score, score
from lab.core.progress import Progress
from lab.lineage.model.columns import overlaps
from lab.testing import Lab

pytestmark = pytest.mark.stack
SPARK = EMITTERS["spark"]


def test_a_sample_on_spark_has_its_scores_beside_a_shape_that_fails():
    shapes = SPARK.shapes(["join_inner", "merge_partitioned", "udf_partial"])
    report = SPARK.report([*shapes, Shape("aggregate_group", "select lost from shop.orders")], Progress())
    assert {each.name: score(each.name, report) for each in shapes}.items() <= recorded()["spark"].items()
    assert score("aggregate_group", report) == Score(untested="it wrote no rows")


@pytest.mark.extended
@pytest.mark.parametrize("name", [name for name, each in EMITTERS.items() if each.jobs])
def test_each_engine_has_its_scores(name):
    shapes = EMITTERS[name].shapes()
    report = EMITTERS[name].report(shapes, Progress())
    assert {each.name: score(each.name, report) for each in shapes} == recorded()[name]


@pytest.mark.extended
def test_a_source_that_dbts_integration_loses_leaves_an_unknown_hop():
    shapes = EMITTERS["dbt"].shapes()
    sql = "select note || place as mixed, place from (select *, status as place from shop.orders) o"
    report = EMITTERS["dbt"].report([*shapes, Shape("partly", sql)], Progress())
    assert silently_lost(report, shapes) == []
    edges = report.lineage.index.column_edges_into[report.nodes["partly"]]
    assert [(each.source.field, each.target.field) for each in edges] == [("status", "place")]


def silently_lost(report, shapes):
    """List the sources of values for which a graph has neither an edge nor an unknown hop."""
    index, true = report.lineage.index, report_of_witness(shapes)
    nodes = {node: report.nodes[name] for name, node in true.nodes.items()}
    return [
        edge
        for edge in true.lineage.graph.column_edges
        for source, target in [(nodes[edge.source.dataset], nodes[edge.target.dataset])]
        if edge.direct
        and not any(
            (each.source.dataset, each.source.field, each.target.field)
            == (source, edge.source.field, edge.target.field)
            for each in index.column_edges_into[target]
        )
        and not any(
            (gap.source, gap.target) == (source, target) and overlaps(field, edge.target.field)
            for gap in index.gaps()
            for field in gap.fields
        )
    ]


@pytest.mark.extended
def test_the_real_experiment_on_a_written_lab_agrees_with_the_one_in_duckdb(tmp_path):
    shapes = SPARK.shapes(["aggregate_filter", "aggregate_rollup", "select_filter"])
    arguments = ("--file", SPARK.write(shapes, tmp_path / "lab"), "--from-column", "orders.status")
    result = Lab(tmp_path / "home").cli("prove", *arguments, "--runtime", "native", "--json", exit_code=1)
    missing = {
        (pair["to"]["name"].rpartition("/")[2], f"orders.status -> {pair['to']['field'] or '(all rows)'}")
        for pair in json.loads(result.stdout)["pairs"]
        if pair["verdict"] == "missing"
    }
    scores = recorded()["spark"]
    assert missing == {
        (shape.name, edge)
        for shape in shapes
        for edge in scores[shape.name].missing
        if edge.startswith("orders.status")
    }
