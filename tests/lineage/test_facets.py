"""What the spec's facets mean for the graph and for `lab why`."""

import json

import pytest

from lab.lineage.model.aliases import merge_graphs
from lab.lineage.model.fold import fold
from lab.lineage.model.graph import Field, Flow, Name, graph_document
from lab.lineage.model.nodes import Node
from lab.lineage.model.renames import Rename
from lab.lineage.questions.causes import diagnose
from lab.lineage.questions.walk import Walk
from tests.lineage.making import (
    COPY,
    EPOCH,
    FILTER,
    HASH,
    dataset,
    dataset_event,
    event,
    lineage,
    name,
    source,
)

DELETED = {"_deleted": True}


def db(text):
    return Name("db", text)


def changed(text, change, previous=None, **parts):
    facet = {"lifecycleStateChange": change, **({"previousIdentifier": name(previous)} if previous else {})}
    return dataset(text, lifecycleStateChange=facet, **parts)


def copy(job, time, origin, target, **extras):
    output = dataset(target, {"v": "string"}, columns={"v": [source(f"{origin}.v", COPY)]})
    return event(job, time=time, inputs=[origin], outputs=[output], **extras)


def with_facets(made, holder="job", **facets):
    made[holder]["facets"] |= facets
    return made


def column_edges(graph):
    return {f"{e.source.name}.{e.source.field}>{e.target.name}.{e.target.field}" for e in graph.column_edges}


def reached(events, table, field=None):
    walk = Walk(
        lineage(events).index, Node("column" if field else "dataset", "db", table, field), downstream=True
    )
    return {place.name: effect for place, effect in walk.effects.items() if place.name != table}


def why(events, table):
    return [each.summary for each in diagnose(lineage(events), Node("dataset", "db", table)).findings]


def drop(job="tidy", kind="COMPLETE", time=10, **extras):
    return event(job, kind, time, outputs=[changed("t", "DROP")], **extras)


DROPS = {
    "a run": ([drop()], True),
    "a dataset event": ([dataset_event(changed("t", "DROP"), 10)], True),
    "under an alias": ([event("tidy", time=10, outputs=[changed("/t", "DROP", alias="t")])], True),
    "said at the start only": (
        [drop(kind="START", run="r"), event("tidy", time=11, outputs="t", run="r")],
        True,
    ),
    "twice": ([drop(), drop("again", time=20)], True),
    "a failed write since": ([drop(), event("load", "FAIL", 20, outputs="t")], True),
    "a heartbeat since": (
        [drop(), *(event("s", "RUNNING", n, outputs="t", run="s", streaming=True) for n in (5, 20))],
        True,
    ),
    "a measure since": ([drop(), dataset_event(dataset("t", dataQualityMetrics={"rowCount": 1}), 20)], True),
    "a drop that failed": ([drop(kind="FAIL")], False),
    "a drop under way": ([drop(kind="START")], False),
    "written since": ([drop(), copy("load", 20, "a", "t")], False),
    "declared since": ([drop(), dataset_event(dataset("t", {"v": "string"}), 20)], False),
    "made again at once": (
        [event("j", time=9, outputs=[changed("t", "DROP"), changed("t", "CREATE")])],
        False,
    ),
    "replaced by a rename": ([drop(), event("swap", time=20, outputs=[changed("t", "RENAME", "n")])], False),
}


@pytest.mark.parametrize("case", DROPS)
def test_a_table_is_dropped_until_it_is_made_again(case):
    later, dropped = DROPS[case]
    found = lineage([copy("load", 0, "a", "t"), *later])
    table = found.index.datasets[found.index.main(db("t"))]
    assert (table.dropped, table.fields) == (dropped, (Field("v", "string"),))
    assert bool(found.timeline.removal(table.id)) == dropped


@pytest.mark.parametrize("change", ["DROP", "TRUNCATE", "ALTER"])
def test_dropping_emptying_or_altering_is_no_write(change):
    found = lineage([copy("load", 5, "a", "t"), event("ddl", time=99, outputs=[changed("t", change)])])
    assert found.timeline.last_written_s(db("t")) == EPOCH.timestamp() + 5


def test_why_names_a_truncation_until_the_table_is_filled():
    events = [copy("load", 0, "a", "t"), event("ddl", time=9, outputs=[changed("t", "TRUNCATE")])]
    assert why(events, "t") == ["t was truncated"]
    assert why([*events, copy("load", 20, "a", "t")], "t") == []
    assert why([event("reload", inputs="a", outputs=[changed("t", "TRUNCATE")])], "t") == []


def test_a_staging_table_that_its_own_pipeline_drops_is_no_cause_downstream():
    events = [copy("stage", 0, "a", "t", parent="p"), copy("publish", 1, "t", "z", parent="p")]
    assert why([*events, drop(parent="p")], "z") == []
    assert why([*events, drop(parent="p")], "t") == ["t was dropped"]
    assert why([*events, drop(parent="another")], "z") == ["t was dropped"]


def test_a_column_keeps_its_path_through_renames_that_give_no_schema():
    events = [
        copy("load", 5, "a", "one"),
        event("first", time=6, outputs=[changed("two", "RENAME", "one")]),
        dataset_event(changed("three", "RENAME", "two"), 7),
        copy("export", 8, "three", "z"),
    ]
    assert reached(events, "a", "v") == dict.fromkeys(["one", "two", "three", "z"], "direct")
    found = lineage(events)
    assert found.index.inputs[Name("lab", "first")] == []
    assert found.index.datasets[db("three")].fields == (Field("v", "string"),)
    assert found.timeline.last_written_s(db("three")) == EPOCH.timestamp() + 5
    assert (why(events, "z"), why(events, "one")) == ([], ["one was renamed to two"])


def test_why_names_a_rename_that_a_reader_has_missed():
    events = [
        copy("export", 0, "old", "z"),
        event("ddl", time=5, outputs=[changed("new", "RENAME", "old")]),
        event("export", "FAIL", 9, ["old"]),
    ]
    assert why(events, "z") == ["old was renamed to new", "export failed"]


def test_tables_that_swap_their_names_for_years_keep_the_age_of_their_data():
    swaps = [
        event("swap", time=n, outputs=[changed("ab"[n % 2], "RENAME", "ba"[n % 2])]) for n in range(3, 1200)
    ]
    assert (
        lineage([copy("load", 1, "in", "a"), *swaps]).timeline.last_written_s(db("b"))
        == EPOCH.timestamp() + 1
    )


def view(time, origin, how=COPY):
    return dataset_event(dataset("w", {"v": "string"}, columns={"v": [source(f"{origin}.v", how)]}), time)


def test_a_view_has_its_newest_definition_and_no_edges():
    graph = fold([view(0, "a"), view(1, "b", HASH), dataset_event(dataset("w", {"v": "text"}), 2)])
    (job,) = graph.jobs
    assert (job.name, job.view, job.flows) == ("w (view)", db("w"), (Flow(db("w"), "view", (db("b"),)),))
    assert (column_edges(graph), graph.column_edges[0].masked, graph.edges) == ({"b.v>w.v"}, True, ())
    assert column_edges(fold([view(0, "a"), view(1, "b")], all_runs=True)) == {"a.v>w.v", "b.v>w.v"}


def test_why_looks_through_a_view():
    assert why([event("load", "FAIL", 1, outputs="a"), view(0, "a")], "w") == ["load failed"]


def table(text, **more):
    return {**name(text), "type": "DATASET", **more}


def explicit(*entries, inputs="ab", outputs="xy", **extras):
    return with_facets(
        event("j", inputs=inputs, outputs=outputs, **extras), lineage={"entries": list(entries)}
    )


def test_a_lineage_facet_pairs_datasets_and_leaves_the_edges_alone():
    made = explicit(
        table(
            "x",
            inputs=[table("a", field="k", transformations=[FILTER])],
            fields={"v": {"inputs": [table("c", field="v")]}},
        ),
        table("y", inputs=[], fields={"n": {"inputs": [{"type": "JOB"}]}}),
    )
    graph = fold([made])
    assert graph.jobs[0].flows == (Flow(db("x"), "explicit", (db("a"), db("c"))), Flow(db("y"), "explicit"))
    assert (column_edges(graph), len(graph.edges), graph.warnings) == ({"a.k>x.None", "c.v>x.v"}, 4, ())
    assert [each.field for each in graph.jobs[0].sourceless] == ["n"]
    assert (set(reached([made], "a")), reached([made], "b")) == ({"x"}, {})


@pytest.mark.parametrize(("kind", "tables"), [("FAIL", {"x"}), ("COMPLETE", set())])
def test_a_lineage_facet_takes_an_earlier_runs_path_away_only_by_completing(kind, tables):
    later = explicit(table("x", inputs=[table("a")]), outputs="x", kind=kind, time=9)
    assert set(reached([event("j", inputs="ab", outputs="x"), later], "b")) == tables


def test_what_comes_through_a_job_may_come_from_anything_that_it_reads():
    made = explicit(
        table("x", inputs=[{"type": "JOB"}]), {"type": "JOB", "inputs": [table("c")]}, outputs="x"
    )
    assert fold([made]).jobs[0].flows[0].sources == (db("a"), db("b"), db("c"))


def test_a_field_that_comes_from_a_whole_dataset_is_unknown():
    fields = {"v": {"inputs": [table("a", field="v"), table("b")]}, "w": {"inputs": [table("b", field="w")]}}
    made = explicit(table("x", fields=fields), outputs=[dataset("x", {"v": "string", "w": "string"})])
    assert reached([made], "b", "secret") == {"x": "unknown"}


def test_the_lineage_facet_wins_over_column_lineage_in_the_same_event():
    older = dataset("x", columns={"v": [source("b.v")], "w": [source("a.w")]})
    made = explicit(table("x", fields={"v": {"inputs": [table("a", field="v")]}}), outputs=[older])
    assert column_edges(fold([made])) == {"a.v>x.v", "a.w>x.w"}


def test_a_dataset_event_declares_a_view_with_the_lineage_facet():
    assert reached([dataset_event(dataset("w", lineage={"inputs": [table("a")]}))], "a", "v") == {
        "w": "unknown"
    }


@pytest.mark.parametrize(
    "facet", ["schema", "columnLineage", "symlinks", "ownership", "dataQualityAssertions"]
)
def test_a_deleted_facet_of_a_dataset_is_gone_until_it_is_sent_again(facet):
    def written(time):
        output = dataset(
            "t",
            {"v": "string"},
            columns={"v": [source("a.v")]},
            alias="other",
            ownership={"owners": [{"name": "me"}]},
            dataQualityAssertions={"assertions": [{"assertion": "unique", "success": False}]},
        )
        return event("j", time=time, inputs="a", outputs=[output])

    def missing(events):
        found = lineage(events)
        parts = {
            "schema": found.index.datasets[db("t")].fields,
            "columnLineage": found.graph.column_edges,
            "symlinks": found.index.datasets[db("t")].aliases,
            "ownership": found.dataset_owners(db("t")),
            "dataQualityAssertions": found.timeline.assertions(db("t")),
        }
        return [key for key, part in parts.items() if not part]

    # Some emitters leave the content in the facet that they delete.
    stale = written(0)["outputs"][0]["facets"][facet]
    deletion = dataset_event(dataset("t", **{facet: stale | DELETED}), 5)
    assert (missing([written(0), deletion]), missing([written(0), deletion, written(9)])) == ([facet], [])


def test_deleted_facets_of_a_job_are_gone():
    first = explicit(table("x", inputs=[table("a")]), sql="select 1", owner="me", run="r")
    found = lineage(
        [first, with_facets(event("j", time=5, run="r"), sql=DELETED, lineage=DELETED, ownership=DELETED)]
    )
    (job,) = found.graph.jobs
    assert (job.sql, job.flows, found.job_owners(job.id)) == ((), (), ())


def test_a_view_whose_lineage_is_deleted_has_no_job():
    assert fold([view(0, "a"), dataset_event(dataset("w", columnLineage=DELETED), 1)]).jobs == ()


@pytest.mark.parametrize(
    ("mode", "edges"), [("COMPLETE_SNAPSHOT", {"b.v>t.v"}), ("ACCUMULATIVE", {"a.v>t.v", "b.v>t.v"})]
)
def test_a_complete_snapshot_replaces_what_its_run_said_before(mode, edges):
    kind = {"processingType": "STREAMING", "emissionPattern": {"eventContentMode": mode}}
    events = [copy("s", 0, "a", "t", run="r"), copy("s", 1, "b", "t", run="r"), event("s", time=2, run="r")]
    events = [with_facets(each | {"eventType": "RUNNING"}, jobType=kind) for each in events]
    assert (column_edges(fold(events)), len(fold(events).edges)) == (edges, len(edges) + 1)
    assert len(fold(events, all_runs=True).edges) == 3


def checked(job, time, *results, **extras):
    assertions = [
        {"name": test, "success": success, "severity": severity} for test, success, severity in results
    ]
    return event(
        job, time=time, inputs=[dataset("t", dataQualityAssertions={"assertions": assertions})], **extras
    )


def test_an_assertion_that_only_warns_is_marked_and_comes_after_other_causes(save, cli):
    loads = [event("load", time=n, outputs=[dataset("t", rows=rows)]) for n, rows in enumerate((9, 0))]
    events = [*loads, checked("test", 5, ("a", False, "WARN"), ("b", False, None))]
    causes = cli("why", "t", "--from", save(events), "--json").json["causes"]
    assert [(each["summary"], each["severity"]) for each in causes] == [
        ("t failed the assertion b", "error"),
        ("the row count of t went from about 9 to 0", "error"),
        ("t failed the assertion a (severity: warn)", "warn"),
    ]


@pytest.mark.parametrize(
    ("later", "fails"),
    [
        pytest.param(checked("test", 9, ("a", True, None)), False, id="its own job passes it"),
        pytest.param(checked("test", 9, ("a", True, None), parent="p"), False, id="a retry passes it"),
        pytest.param(checked("test", 9), False, id="the test is gone"),
        pytest.param(checked("other", 9, ("a", True, None)), True, id="another job passes its own"),
        pytest.param(checked("test", 9, ("b", True, None), parent="p"), True, id="the next test passes"),
        pytest.param(
            with_facets(
                checked("test", 9, ("a", True, None)),
                "run",
                test={"tests": [{"name": "a", "status": "skip"}]},
            ),
            True,
            id="it is skipped",
        ),
    ],
)
def test_a_failed_assertion_stands_until_its_own_job_takes_it_back(later, fails):
    assert bool(why([checked("test", 0, ("a", False, None), parent="p"), later], "t")) == fails


def test_the_test_facet_counts_for_the_only_dataset_of_its_run():
    tests = {
        "tests": [
            {"name": "a", "status": "fail"},
            {"name": "b", "status": "skip"},
            {"name": "c", "status": "pass"},
        ]
    }
    assert why([with_facets(event("j", inputs="t"), "run", test=tests)], "t") == ["t failed the assertion a"]


def writing(**facets):
    return event("j", inputs="a", outputs=[dataset("t", **facets)])


NEWER = "https://openlineage.io/spec/facets/2-0-0/ColumnLineageDatasetFacet.json"
NOT_UNDERSTOOD = {
    "'acme_fieldLineage' of db::t": writing(acme_fieldLineage={"v": "a.v"}),
    "'sqlLineage' of the job": with_facets(writing(), sqlLineage={}),
    "among the facets of a run": with_facets(writing(), "run", lineage={"entries": []}),
    "has version 2": writing(columnLineage={"_schemaURL": NEWER, "fields": {}}),
    "part of the columnLineage": writing(columnLineage={"fields": {"v": {"inputFields": [name("a")]}}}),
    "columnLineage facet of db::t": writing(columnLineage={"columns": [{"v": "a.v"}]}),
    "part of the symlinks": writing(symlinks={"identifiers": ["other"]}),
    "'CLONE'": writing(lifecycleStateChange={"lifecycleStateChange": "CLONE"}),
    "no previous name": writing(lifecycleStateChange={"lifecycleStateChange": "RENAME"}),
    "lineage facet of the job": explicit({**name("x"), "type": "MODEL", "inputs": []}),
    "to the job db::k": explicit(table("x", inputs=[{**name("k"), "type": "JOB"}])),
    "extractionError": with_facets(writing(), "run", extractionError={"totalTasks": 2, "failedTasks": 1}),
    "'DELTA'": with_facets(writing(), jobType={"emissionPattern": {"eventContentMode": "DELTA"}}),
    "db::w is a view": event("j", inputs=[dataset("w", datasetType={"datasetType": "VIEW"})], outputs="t"),
    "db::w has column lineage": event("j", inputs=[view(0, "a")["dataset"]], outputs="t"),
}


@pytest.mark.parametrize("words", NOT_UNDERSTOOD)
def test_a_facet_that_is_not_understood_warns_until_its_job_stops_sending_it(words):
    (warning,) = lineage([NOT_UNDERSTOOD[words]]).warnings
    assert words in warning
    assert lineage([NOT_UNDERSTOOD[words], copy("j", 9, "a", "t")]).warnings == ()


def test_facets_that_do_not_bear_on_lineage_give_no_warning():
    made = with_facets(writing(storage={}, openlineage_version={}), gcp_lineage={"displayName": "j"})
    assert fold([with_facets(made, "run", extractionError={"failedTasks": 0, "errors": []})]).warnings == ()


def test_commands_print_the_warnings_also_from_a_saved_graph(save, cli):
    first = cli("graph", "--from", save([NOT_UNDERSTOOD["'CLONE'"]]), "--format", "json")
    again = cli("impact", "a", "--from", save(first.out, "graph.json"))
    assert (first.code, again.code) == (0, 0)
    assert all("lab::j: the lifecycle change 'CLONE' of db::t" in each.err for each in (first, again))


EVERYTHING = [
    explicit(table("x", inputs=[table("a")], fields={"one": {"inputs": []}}), sql="select 1", parent="p"),
    event("swap", time=1, outputs=[changed("n", "RENAME", "x")]),
    view(2, "n"),
    drop(),
]


def test_merging_and_renaming_keep_all_that_the_graph_records():
    graph, rules = fold(EVERYTHING), [Rename(r"^(\w)$", r"\1\1")]
    assert merge_graphs([graph, graph]) == graph
    assert merge_graphs([graph], rules) == lineage(EVERYTHING, renames=rules).graph


def test_what_an_older_saved_graph_could_not_record_stays_null(save, cli):
    older = json.loads(json.dumps(graph_document(fold([copy("j", 0, "a", "t")]))))
    added = {"jobs": ("parents", "sql", "sourceless", "flows"), "datasets": ("dropped",)}
    assert [older[part][0].pop(key) for part in added for key in added[part]] == [[], [], [], [], False]
    again = cli("graph", "--from", save(json.dumps(older), "graph.json"), "--format", "json").json
    assert {again[part][0][key] for part in added for key in added[part]} == {None}


def test_many_warnings_are_cut_short_and_control_characters_are_shown(save, cli):
    made = writing(**{f"lineage\x1b[{n}m": {} for n in range(13)})
    lines = cli("history", "j", "--from", save([made])).err.splitlines()
    assert (len(lines), "\x1b" in lines[0], "3 more" in lines[-1]) == (11, False, True)
