import pytest

from lab.lineage.model.fold import fold
from lab.lineage.model.graph import Column, Field, Name, Transformation
from lab.lineage.model.renames import Rename
from tests.lineage.making import EPOCH, at, dataset, dataset_event, event, lineage, shop, source


def edges(graph):
    return {(edge.job.name, edge.direction, edge.dataset.name) for edge in graph.edges}


def test_edges_are_the_union_of_the_latest_run():
    events = [
        event("j", "COMPLETE", 50, ["old"], run="first"),
        event("j", "START", 0, run="first"),
        event("j", "START", 10, ["a"], run="second"),
        event("j", "COMPLETE", 20, [], ["b"], run="second"),
    ]
    assert edges(fold(events)) == {("j", "input", "a"), ("j", "output", "b")}
    assert [each.name for each in fold(events).datasets] == ["a", "b"]
    assert ("j", "input", "old") in edges(fold(events, all_runs=True))


def test_runs_that_start_together_are_told_apart_by_id():
    assert edges(fold([event("j", inputs=["b"], run="2"), event("j", inputs=["a"], run="1")])) == {
        ("j", "input", "b")
    }


def test_runs_under_one_parent_count_as_one():
    events = [
        event("j", time=0, outputs=["yesterday"], parent="app-1"),
        event("j", time=10, outputs=["a"], parent="app-2"),
        event("j", time=11, outputs=["b"], parent="app-2"),
    ]
    assert edges(fold(events)) == {("j", "output", "a"), ("j", "output", "b")}
    assert fold(events).jobs[0].state == "COMPLETED"


def test_a_run_with_no_datasets_keeps_the_edges_and_sets_the_state():
    graph = fold([event("j", inputs=["a"]), event("j", "FAIL", 10)])
    assert (edges(graph), graph.jobs[0].state) == ({("j", "input", "a")}, "FAILED")


@pytest.mark.parametrize(
    ("kinds", "state"),
    [
        (["START"], "RUNNING"),
        (["START", "ABORT", "RUNNING"], "ABORTED"),
        (["COMPLETE", "START", "OTHER"], "COMPLETED"),
        (["COMPLETE", "ABORT"], "COMPLETED"),
        (["FAIL", "COMPLETE"], "FAILED"),
        (["COMPLETE", "FAIL"], "FAILED"),
        (["OTHER", None], "UNKNOWN"),
    ],
)
def test_a_final_event_settles_the_state(kinds, state):
    assert fold(event("j", kind, time, run="r") for time, kind in enumerate(kinds)).jobs[0].state == state


def test_symlinked_names_are_one_dataset_under_the_name_that_carries_the_facet():
    graph = fold(shop()[::-1])
    lake = next(each for each in graph.datasets if each.aliases)
    assert (lake.id, lake.aliases) == (
        Name("s3://warehouse", "shop/orders"),
        (Name("catalog", "shop.orders"),),
    )
    assert len(graph.datasets) == 3
    assert {edge.source.dataset for edge in graph.column_edges} == {Name("db", "orders"), lake.id}


def test_a_table_that_moved_takes_its_new_location():
    graph = fold(
        [event("j", time=time, outputs=[dataset(path, alias="t")]) for time, path in enumerate(["/a", "/z"])]
    )
    assert [(each.name, [alias.name for alias in each.aliases]) for each in graph.datasets] == [
        ("/z", ["/a", "t"])
    ]


def test_an_input_that_affects_every_row_ends_at_no_field():
    steering = [edge for edge in fold(shop()).column_edges if edge.job.name == "ingest" and not edge.direct]
    assert [(edge.source.field, edge.target, edge.transformations) for edge in steering] == [
        ("price", Column("s3://warehouse", "shop/orders", None), (Transformation("INDIRECT", "FILTER"),))
    ]


def test_the_older_word_for_masking_is_understood():
    facet = {"fields": {"h": {"inputFields": [source("a.x")], "transformationType": "MASKED"}}}
    assert (
        fold([event("j", inputs=["a"], outputs=[dataset("b", columnLineage=facet)])]).column_edges[0].masked
    )


def test_fields_are_the_writers_latest_and_survive_reports_without_a_schema():
    events = [
        event("w", time=0, outputs=[dataset("t", {"old": "int"})]),
        event("w", time=1, outputs=[dataset("t", {"a": "int", "b": "int"})]),
        event("r", time=2, inputs=[dataset("t", {"a": "INTEGER"})]),
        dataset_event(dataset("t", dataQualityMetrics={"rowCount": 3}), time=3),
    ]
    assert fold(events).datasets[0].fields == (Field("a", "int"), Field("b", "int"))


def test_a_dataset_that_nobody_writes_has_the_fields_of_all_its_readers():
    events = [event(job, inputs=[dataset("t", {field: "int"})]) for job, field in (("j", "a"), ("k", "b"))]
    assert [field.name for field in fold(events).datasets[0].fields] == ["a", "b"]


def test_nested_fields_are_listed_under_their_parent():
    schema = {"fields": [{"name": "who", "type": "struct", "fields": [{"name": "email", "type": "string"}]}]}
    assert fold([dataset_event(dataset("t", schema=schema))]).datasets[0].fields == (
        Field("who", "struct"),
        Field("who.email", "string"),
    )


def test_a_job_event_declares_edges_without_changing_the_state():
    declared = {"eventTime": at(5), "job": {"namespace": "lab", "name": "j"}, "inputs": [dataset("b")]}
    graph = fold([event("j", inputs=["a"]), declared])
    assert (edges(graph), graph.jobs[0].state) == ({("j", "input", "b")}, "COMPLETED")


def test_times_in_other_zones_are_compared_as_instants():
    earlier = {**event("j", inputs=["a"], run="2"), "eventTime": "2025-03-01T09:00:00.123456789+10:00"}
    later = {**event("j", inputs=["b"], run="1"), "eventTime": "2025-03-01T00:00:00"}
    assert edges(fold([earlier, later])) == {("j", "input", "b")}


def test_at_shows_the_graph_as_it_was():
    events = [
        event("j", "START", 0, ["a"], run="1"),
        event("j", "COMPLETE", 9, run="1"),
        event("j", time=20, inputs=["b"]),
    ]
    graph = lineage(events, at_s=EPOCH.timestamp() + 5).graph
    assert (edges(graph), graph.jobs[0].state) == ({("j", "input", "a")}, "RUNNING")


def test_a_watcher_sees_the_events_that_count():
    seen = []
    lineage(shop(), at_s=EPOCH.timestamp() + 15, watch=seen.append)
    assert seen == shop()[:2]


def test_rename_rules_fold_dated_names_into_one():
    events = [
        event(f"load_2025030{day}", time=day, inputs=[f"/in/dt=2025-03-0{day}"], outputs=[f"v{day}"])
        for day in (1, 2)
    ]
    graph = lineage(events, renames=[Rename(r"/dt=[^/]+|_\d{8}", "")]).graph
    assert edges(graph) == {("load", "input", "/in"), ("load", "output", "v2")}


def test_with_a_graph_from_marquez_events_are_read_only_for_history():
    events = iter(shop())
    given = fold([event("only", inputs=["a"])])
    found = lineage(events, graph=given)
    assert found.graph == given
    assert next(events)["job"]["name"] == "produce"
    assert found.job_owners(Name("lab", "ingest")) == ("team:lake",)
