"""Quotes and letter case cut no path."""

import pytest

from lab.lineage.model.aliases import merge_graphs
from lab.lineage.model.fold import fold
from lab.lineage.model.graph import Column, ColumnEdge, Dataset, Field, Graph, Name
from lab.lineage.model.spelling import column_key
from tests.lineage.making import dataset, event, lineage, name


def reads(table, field, job="r", listed=None):
    output = dataset("z", {"v": "string"}, columns={"v": [{**name(table), "field": field}]})
    return event(job, inputs=[listed or table], outputs=[output])


def writes(table, *fields, time=0):
    return event("w", time=time, outputs=[dataset(table, dict.fromkeys(fields, "string"))])


@pytest.mark.parametrize(
    ("schema", "spelled", "meant"),
    [
        (["Mail"], "`mail`", ["Mail"]),
        (["Mail"], "[MAIL]", ["Mail"]),
        (['"Mail"'], "mail", ["Mail"]),
        (["who.mail"], '"WHO"."MAIL"', ["who.mail"]),
        (["id", "ID"], '"ID"', ["ID"]),
        (["id", "ID"], "Id", ["ID", "id"]),
        (["tags[0]", 'size"'], "tags[0]", ["tags[0]"]),
        (["mail"], "e_mail", ["e_mail"]),
    ],
)
def test_a_column_is_spelled_as_its_schema_has_it(schema, spelled, meant):
    graph = fold([writes("t", *schema), reads("t", spelled)])
    assert [edge.source.field for edge in graph.column_edges] == meant
    assert len(graph.datasets[0].fields) == len(schema)


def test_without_a_schema_the_writers_spelling_counts():
    written = dataset("t", columns={"Mail": [{**name("a"), "field": "x"}], '"One"': []})
    graph = fold([event("w", outputs=[written]), reads("t", "MAIL"), reads("t", '"mail"', job="s")])
    assert {edge.source.field for edge in graph.column_edges} == {"x", "Mail"}
    assert [each.field for each in graph.jobs[-1].sourceless] == ["One"]


def test_two_readers_spellings_are_one_field():
    events = [
        event(job, inputs=[dataset("t", {field: "int"})]) for job, field in (("j", "ID"), ("k", '"id"'))
    ]
    assert fold(events).datasets[0].fields == (Field("id", "int"),)


def test_another_spelling_is_no_change_of_schema():
    found = lineage([writes("t", "id", "old"), writes("t", '"ID"', time=1)])
    assert [each.description for each in found.timeline.schema_changes(Name("db", "t"))] == ["old removed"]


@pytest.mark.parametrize(
    ("written", "read", "is_one"),
    [
        ("postgres://h::s.t", 'postgres://h::"s"."t"', True),
        ("bigquery::p.d.t", "bigquery::`p.d.t`", True),
        ("snowflake://a::DB.S.T", "snowflake://a::db.s.t", True),
        ("postgres://h::s.T", "postgres://h::s.t", False),
        ("kafka://b::Orders", "kafka://b::orders", False),
        ("hive://m::/data/T", "hive://m::/data/t", False),
    ],
)
def test_two_spellings_are_one_table_where_the_store_says_so(written, read, is_one):
    graph = fold([writes(written, "v"), reads(read, "v")])
    assert (graph.column_edges[0].source.name == name(written)["name"]) == is_one
    assert len(graph.datasets) == (2 if is_one else 3)


def test_a_job_that_lists_both_spellings_means_two_tables():
    assert len(fold([event("j", inputs=["snowflake://a::t"], outputs=["snowflake://a::T"])]).datasets) == 2


def test_column_lineage_that_respells_its_jobs_input_means_that_input():
    graph = fold([reads("S.T", "v", listed="s.t")])
    assert graph.column_edges[0].source.name == "s.t"


def test_a_saved_graph_gets_the_same_spellings():
    edge = ColumnEdge(Column("db", "t", '"id"'), Column("db", "t", None), Name("lab", "j"))
    merged = merge_graphs([Graph(datasets=(Dataset("db", "t", (Field("ID"),)),), column_edges=(edge,))])
    assert merged.column_edges[0].source.field == "ID"


def test_quotes_inside_a_name_are_part_of_it():
    assert [column_key(each) for each in ('a"b"', '""', "[x] y")] == ['a"b"', '""', "[x] y"]
