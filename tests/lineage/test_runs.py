"""Runs as engines send them: what they do to a job's edges and state, and to `lab why`."""

import pytest

from lab.lineage.model.fold import fold
from lab.lineage.model.graph import Name
from lab.lineage.model.nodes import Node
from lab.lineage.questions.causes import diagnose
from tests.lineage.making import COPY, HOUR, at, dataset, event, lineage, source


def sides(events, job="j"):
    edges = [edge for edge in fold(events).edges if edge.job.name == job]
    return tuple(
        "".join(e.dataset.name for e in edges if e.direction == side) for side in ("input", "output")
    )


def states(events):
    return {job.name: job.state for job in fold(events).jobs}


def why(events, name):
    return [each.summary for each in diagnose(lineage(events), Node("dataset", "db", name)).findings]


def run(job, start, end, kind, inputs="", outputs="", **extras):
    """A START and a final event. Each letter of `inputs` and `outputs` is a dataset."""
    times = (("START", start), (kind, end)) if kind else (("START", start),)
    return [event(job, each, time, inputs, outputs, run=f"{job}-{start}", **extras) for each, time in times]


def under(events, job, run_id):
    for each in events:
        each["run"]["facets"]["parent"] = {"run": {"runId": run_id}, "job": {"namespace": "lab", "name": job}}
    return events


def job_event(time, inputs, outputs, **extras):
    return {
        key: value for key, value in event("j", None, time, inputs, outputs, **extras).items() if key != "run"
    }


GOOD = run("j", 0, 5, "COMPLETE", "a", "x")
STREAM = run("j", 0, 5, "ABORT", "a", "x", streaming=True)
EDGES = {
    "an open batch adds": ([*GOOD, *run("j", 10, 0, None, "b", "y")], ("ab", "xy")),
    "a failed batch adds": ([*GOOD, *run("j", 10, 11, "FAIL", "b")], ("ab", "x")),
    "an aborted batch adds": ([*GOOD, *run("j", 10, 11, "ABORT", "b", "x")], ("ab", "x")),
    "a completed batch replaces": (
        [*GOOD, *run("j", 10, 11, "FAIL", "b"), *run("j", 20, 21, "COMPLETE", "c", "z")],
        ("c", "z"),
    ),
    "a stream without outputs yet": ([*STREAM, *run("j", 10, 0, None, "b", streaming=True)], ("ab", "x")),
    "a stream that ended before its outputs": (
        [*STREAM, *run("j", 10, 11, "COMPLETE", "b", streaming=True)],
        ("ab", "x"),
    ),
    "a stream with outputs": ([*STREAM, *run("j", 10, 0, None, "b", "y", streaming=True)], ("b", "y")),
    "a stream that only ever reads": (
        [*run("j", 0, 0, None, "a", streaming=True), *run("j", 9, 0, None, "b", streaming=True)],
        ("b", ""),
    ),
    "a stream restarted under one parent": (
        [
            *run("j", 0, 5, "FAIL", "a", "x", streaming=True, parent="p"),
            *run("j", 9, 0, None, "b", "x", streaming=True, parent="p"),
        ],
        ("b", "x"),
    ),
    "one of two tasks fails before naming its output": (
        [
            *run("j", 0, 5, "COMPLETE", "a", "x", parent="p"),
            *run("j", 1, 5, "COMPLETE", "b", "y", parent="p"),
            *run("j", 10, 15, "FAIL", "a", parent="q"),
            *run("j", 11, 15, "COMPLETE", "b", "y", parent="q"),
        ],
        ("ab", "xy"),
    ),
    "a retry that completes replaces": (
        [
            *GOOD,
            *run("j", 10, 11, "FAIL", "b", parent="p"),
            *run("j", 12, 13, "COMPLETE", "b", "y", parent="p"),
        ],
        ("b", "y"),
    ),
}


@pytest.mark.parametrize("case", EDGES)
def test_which_runs_give_a_job_its_edges(case):
    events, expected = EDGES[case]
    assert sides(events) == expected


@pytest.mark.parametrize(
    ("second", "state", "causes"),
    [
        pytest.param((20, 30, "COMPLETE", "a", "x"), "COMPLETED", [], id="a retry"),
        pytest.param((20, 30, None, "a", "x"), "RUNNING", ["j failed"], id="a retry under way"),
        pytest.param((20, 30, "COMPLETE", "b", "y"), "FAILED", ["j failed"], id="the next of several tasks"),
        pytest.param((5, 30, "COMPLETE", "a", "x"), "FAILED", ["j failed"], id="a share of the same table"),
    ],
)
def test_only_a_retry_makes_up_for_a_failure_under_the_same_parent(second, state, causes):
    events = [*run("j", 0, 10, "FAIL", "a", "x", parent="p"), *run("j", *second, parent="p")]
    assert (states(events)["j"], why(events, "x")) == (state, causes)


def test_a_task_that_failed_before_naming_its_output_answers_only_for_what_it_used_to_write():
    events, _ = EDGES["one of two tasks fails before naming its output"]
    assert (why(events, "x"), why(events, "y")) == (["j failed"], [])


def test_a_failure_answers_for_outputs_that_it_did_not_get_to():
    events = [*run("j", 0, 5, "COMPLETE", "a", "xy"), *run("j", 10, 11, "FAIL", "a", "x")]
    assert why(events, "y") == ["j failed"]


def test_a_failure_counts_for_each_dataset_until_that_one_is_written_well():
    events = [*run("j", 0, 5, "FAIL", "a", "xy"), *run("backfill", 10, 11, "COMPLETE", "a", "x")]
    assert (why(events, "x"), why(events, "y")) == ([], ["j failed"])


def test_neither_a_drop_nor_a_stream_that_ran_anyway_makes_up_for_a_failure():
    failed = run("j", 5, 6, "FAIL", "a", "x")
    beats = [event("s", "RUNNING", time, "b", "x", run="s", streaming=True) for time in (0, 9)]
    drop = event(
        "tidy", time=9, outputs=[dataset("x", lifecycleStateChange={"lifecycleStateChange": "DROP"})]
    )
    assert why([*failed, *beats], "x") == ["j failed"]
    assert why([*failed, drop], "x") == ["x was dropped", "j failed"]


def test_a_completed_run_that_names_no_dataset_makes_up_for_its_jobs_failure():
    assert why([*GOOD, *run("j", 10, 11, "FAIL"), *run("j", 20, 21, "COMPLETE")], "x") == []


@pytest.mark.parametrize(
    ("end", "state"), [("FAIL", "FAILED"), ("ABORT", "ABORTED"), ("COMPLETE", "RUNNING")]
)
def test_an_open_run_ends_with_an_ancestor_that_ends_badly(end, state):
    events = [
        *run("dag", 0, 60, end),
        *under(run("task", 1, 0, None), "dag", "dag-0"),
        *under(run("done", 1, 2, "COMPLETE", "a", "y"), "dag", "dag-0"),
        *under(run("write", 2, 0, None, "a", "x"), "task", "task-1"),
    ]
    assert [states(events)[job] for job in ("task", "write", "done")] == [state, state, "COMPLETED"]
    assert why(events, "x") == {"FAIL": ["dag failed"], "ABORT": ["dag was stopped"], "COMPLETE": []}[end]
    assert why(events, "y") == []


def test_the_root_stands_in_for_a_parent_that_sent_nothing():
    (child,) = under(run("write", 2, 0, None, "a", "x"), "task", "task-1")
    child["run"]["facets"]["parent"]["root"] = {"run": {"runId": "dag-0"}}
    assert states([*run("dag", 0, 60, "FAIL"), child])["write"] == "FAILED"


def test_a_child_that_outlives_its_failed_parent_is_still_running():
    beats = [event("s", "RUNNING", time, "a", "x", run="s", streaming=True) for time in (1, 90)]
    assert states([*run("launch", 0, 60, "FAIL"), *under(beats, "launch", "launch-0")])["s"] == "RUNNING"


def test_a_parent_that_fails_before_its_childs_turn_counts_for_it():
    first = [*run("app", 0, 9, "COMPLETE"), *under(run("write", 1, 2, "COMPLETE", "a", "x"), "app", "app-0")]
    failed = run("app", 100, 101, "FAIL", error="no such file")
    (finding,) = diagnose(lineage([*first, *failed]), Node("dataset", "db", "x")).findings
    assert (finding.summary, finding.evidence[1:]) == (
        "app failed",
        ("no such file", "its child write has not run since"),
    )
    assert states([*first, *failed])["write"] == "FAILED"
    retired = [*first, *run("app", 50, 51, "COMPLETE"), *failed]
    assert (states(retired)["write"], why(retired, "x")) == ("COMPLETED", [])


def test_a_failed_task_comes_before_the_parent_that_it_failed():
    def day(start, kind):
        tasks = run("mid", start + 3, start + 4, kind, "x", "y")
        if kind == "COMPLETE":
            tasks += run("first", 1, 2, kind, "a", "x") + run("last", 5, 6, kind, "y", "z")
        return [*run("dag", start, start + 9, kind), *under(tasks, "dag", f"dag-{start}")]

    assert why([*day(0, "COMPLETE"), *day(100, "FAIL")], "z") == ["mid failed", "dag failed"]


def micro_batches(end=None):
    steps = [
        each
        for n in range(1, 5)
        for each in run("s", n * 10, n * 10 + 2, "COMPLETE", "a", "x", streaming=True)
    ]
    return [*run("app", 0, 50, end), *under(steps, "app", "app-0")]


@pytest.mark.parametrize(
    ("end", "fed_s", "state", "causes"),
    [
        (None, 45, "RUNNING", []),
        (None, HOUR, "RUNNING", ["s has been silent for 59m 18s"]),
        ("COMPLETE", 60, "COMPLETED", ["the streaming job s has stopped", "x is stale"]),
        ("FAIL", 5, "FAILED", ["app failed"]),
    ],
)
def test_micro_batches_are_one_stream_that_lasts_as_long_as_their_parent(end, fed_s, state, causes):
    events = [*micro_batches(end), event("feed", time=fed_s, outputs="a")]
    assert (states(events)["s"], why(events, "x")) == (state, causes)


def test_micro_batches_with_nothing_to_read_are_not_silent():
    assert why([*micro_batches(), event("other", time=HOUR)], "x") == []


@pytest.mark.parametrize("names", [("app", "named"), ("named", "unknown")])
def test_a_run_that_changes_its_name_is_one_run(names):
    events = [event(names[0], "START", 0, "a", run="r"), event(names[1], "COMPLETE", 7, (), "x", run="r")]
    assert (states(events), sides(events, "named")) == ({"named": "COMPLETED"}, ("a", "x"))
    assert [each.duration_s for each in lineage(events).timeline.runs(Name("lab", "named"))] == [7]


def test_jobs_that_each_start_under_one_run_id_stay_apart():
    events = [event("a", "START", 0, run="r"), event("b", "START", 1, run="r"), event("b", time=2, run="r")]
    assert states(events) == {"a": "RUNNING", "b": "COMPLETED"}


def copied(*sources):
    return dataset("x", columns={each[-1]: [source(each, COPY)] for each in sources})


@pytest.mark.parametrize(
    ("later", "columns"),
    [
        pytest.param([job_event(9, "ab", "x")], "pq", id="it says nothing of columns"),
        pytest.param([job_event(8, "ab", "x"), job_event(9, "ab", "x")], "pq", id="nor does the next"),
        pytest.param([job_event(9, "a", "x")], "p", id="an input is gone"),
        pytest.param([job_event(9, "ab", [copied("a.r")])], "r", id="it has its own"),
        pytest.param([job_event(9, "ab", "x", sql="select 2")], "", id="its SQL is another"),
        pytest.param(
            [job_event(9, "ab", [dataset("x", columnLineage={"_deleted": True})])], "", id="deleted"
        ),
        pytest.param([event("j", time=9, inputs="ab", outputs="x")], "", id="a run inherits nothing"),
    ],
)
def test_a_job_event_keeps_the_column_lineage_that_it_does_not_contradict(later, columns):
    graph = fold([event("j", inputs="ab", outputs=[copied("a.p", "b.q")], sql="select 1"), *later])
    assert "".join(edge.target.field for edge in graph.column_edges) == columns


def test_a_job_has_its_parent_its_current_sql_and_its_sourceless_columns():
    output = dataset("x", columns={"one": [], "p": [source("a.p", COPY)]})
    events = [
        event("j", time=0, outputs="x", sql="select old"),
        *(event("j", time=n, outputs=[output], sql=f"select {n}", parent="p") for n in (1, 2)),
    ]
    (job,) = fold(events).jobs
    assert (job.parents, job.sql) == ((Name("n", "p"),), ("select 1", "select 2"))
    assert [each.field for each in job.sourceless] == ["one"]


def test_the_history_of_a_child_shows_the_end_and_the_error_of_its_parent(save, cli):
    events = [
        *run("app", 0, 9, "FAIL", error="killed"),
        *under(run("j", 1, 0, None, "a", "x"), "app", "app-0"),
    ]
    (past,) = cli("history", "x", "--from", save(events), "--json").json["runs"]
    assert (past["state"], past["error"], past["ended"][:19]) == ("FAILED", "killed", at(9)[:19])


@pytest.mark.parametrize(("read", "state"), [("south", "FAILED"), ("north", "COMPLETED")])
def test_a_task_that_fills_the_same_table_from_another_input_is_no_retry(read, state):
    events = [
        event("load", "FAIL", 0, ["north"], ["sales"], parent="p"),
        event("load", "COMPLETE", 10, [read], ["sales"], parent="p"),
    ]
    assert [job.state for job in lineage(events).graph.jobs] == [state]
