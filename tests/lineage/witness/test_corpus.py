"""The witness is judged on each shape of the corpus by what DuckDB really does."""

import pytest
from msgspec.structs import replace

from benchmarks.corpus import shapes
from lab.lineage.model.index import Index
from tests.lineage.witness.experiment import missed, pair, unknown

SHAPES = {shape.name: shape for shape in shapes("duckdb")}
UNKNOWN = {
    # In a database, a function that is not known could read any table.
    "udf_plain": {("customers", "loud")},
    "udf_partial": {("customers", "greeting")},
}
# A marked value finds no partner in a join, so the experiment cannot see these arrive.
MATCHED = {
    "set_intersect": {("customers.name", "name"), ("leads.name", "name")},
    "star_qualified": {("orders.customer_id", "customer_id")},
    "star_using": {("orders.customer_id", "customer_id"), ("customers.customer_id", "customer_id")},
}


def test_the_corpus_has_every_family():
    assert len(SHAPES) >= 40
    assert {name.partition("_")[0] for name in SHAPES} >= {
        *(
            "join",
            "aggregate",
            "window",
            "union",
            "subquery",
            "cte",
            "star",
            "struct",
            "array",
            "udf",
            "merge",
        )
    }


@pytest.mark.parametrize("name", SHAPES)
def test_the_edges_are_those_that_the_experiment_finds(shop, name):
    shape = SHAPES[name]
    truth = shop.truth(shape.sql, is_query=shape.is_query)
    index = shop.witness(shape.sql, truth)
    assert truth.changed
    assert missed(index, truth) == []
    assert unknown(index) == UNKNOWN.get(name, set())
    direct = [edge for edge in index.graph.column_edges if edge.direct]
    assert {pair(edge) for edge in direct} <= truth.changed
    assert {pair(edge) for edge in direct if not edge.masked} == truth.copied | MATCHED.get(name, set())
    assert {pair(edge)[0] for edge in index.graph.column_edges} <= {source for source, _ in truth.changed}

    for dialect in ("postgres", "spark", "flink"):
        for other in (each for each in shapes(dialect) if each.name == name):
            assert shop.witness(other.sql, truth, dialect).graph.column_edges == index.graph.column_edges
    for table in shop.inputs(shape.sql):
        assert missed(shop.witness(shape.sql, truth, without_schema=[table]), truth) == []


def test_the_experiment_notices_a_lost_edge_and_a_false_mask(shop):
    sql = SHAPES["union_star_cte"].sql
    truth = shop.truth(sql)
    graph = shop.witness(sql, truth).graph
    rest = tuple(edge for edge in graph.column_edges if pair(edge) != ("leads.email", "contact"))
    assert missed(Index(replace(graph, column_edges=rest)), truth) == [
        "leads.email changes contact",
        "leads.email arrives in contact",
    ]
    hashed = shop.witness(sql.replace("lead_id, email", "lead_id, md5(email)"), truth)
    assert missed(hashed, truth) == ["leads.email arrives in contact"]
