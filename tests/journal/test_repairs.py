import copy
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lab.components import BACKEND
from lab.journal.memory import Memory
from lab.journal.parsing import MalformedEvent, parse_event
from lab.journal.repairs import repair
from lab.journal.spelling import mapped
from lab.journal.store import Received
from lab.lineage.model.fold import fold
from lab.lineage.readers.marquez_notes import events_behind, events_in
from tests.journal.events import KAFKA, STREAMING, at, dataset, event, names, outcomes, repaired, run_id
from tests.marquez.scenarios import ID, SCENARIOS, outline, reach, stream

SEEDED = settings(derandomize=True, deadline=None, database=None, max_examples=150)
ADDRESSES = {"127.0.0.1:4012": "kafka:9092", "localhost:4012": "kafka:9092"}


@pytest.mark.parametrize("name", SCENARIOS)
def test_scenario_folds_to_its_graph(name):
    scenario = SCENARIOS[name]
    graph = fold(repaired(scenario.events))
    assert outline(graph, scenario.states) == (scenario.states, scenario.edges, scenario.columns)


def test_a_bare_event_repeats_its_run_but_not_its_row_counts():
    output = dataset("out", ID) | {"outputFacets": {"outputStatistics": {"rowCount": 5}}}
    start = stream("START", "job", "1", 0, [dataset("in")], [output], parent=("app", "0"))
    last = outcomes([start, event("ABORT", "job", "1", 1)])[1]
    assert last.repairs == ("repeated-run",)
    assert (last.event["inputs"], last.event["outputs"]) == ([dataset("in")], [dataset("out", ID)])
    assert last.event["job"]["facets"] == STREAMING
    assert last.event["run"]["facets"]["parent"] == start["run"]["facets"]["parent"]


def test_a_new_run_is_not_given_the_datasets_of_the_one_before():
    last = outcomes([stream("START", "job", "1", 0, [dataset("in")]), stream("START", "job", "2", 1)])[1]
    assert last.event["inputs"] == []
    assert [("run" in each, names(each["inputs"])) for each in last.requests] == [(True, []), (False, ["in"])]


def test_a_run_s_column_edges_add_up():
    first, second = dataset("out", ID, {"id": ["a.id"]}), dataset("out", ID, {"id": ["b.id"]})
    last = repaired(
        [event("START", "job", "1", 0, [], [first]), event("COMPLETE", "job", "1", 1, [], [second])]
    )
    assert last[1]["outputs"] == [dataset("out", ID, {"id": ["a.id", "b.id"]})]


def test_a_heartbeat_after_the_end_is_skipped():
    last = outcomes([stream("ABORT", "job", "1", 1, [dataset("in")]), stream("RUNNING", "job", "1", 2)])[1]
    assert (last.event, last.requests, last.repairs) == (None, (), ("skipped-late-heartbeat",))


@pytest.mark.parametrize("kind", ["START", "RUNNING", "OTHER"])
def test_a_latecomer_with_news_is_kept_and_does_not_reopen_the_run(kind):
    last = outcomes([event("COMPLETE", "job", "1", 5), event(kind, "job", "1", 0, [dataset("in")])])[1]
    assert last.event["eventType"] == kind
    assert [(each["eventType"], each["eventTime"]) for each in last.requests] == [("COMPLETE", at(5))]


@pytest.mark.parametrize(
    ("first", "second", "settled"),
    [("COMPLETE", "ABORT", "COMPLETE"), ("COMPLETE", "FAIL", "FAIL"), ("FAIL", "COMPLETE", "FAIL")],
)
def test_of_two_final_events_marquez_gets_the_one_that_the_fold_takes(first, second, settled):
    last = outcomes([event(first, "job", "1", 0), event(second, "job", "1", 1)])[1]
    assert last.requests[0]["eventType"] == settled


def test_events_of_one_flink_job_are_one_run_and_those_of_another_are_not():
    events = repaired(
        [
            stream("START", "job", "1", 0, flink="a"),
            event("FAIL", "insert-into_x", "2", 1, flink="a"),
            stream("START", "job", "3", 2, flink="b"),
        ]
    )
    assert [(each["job"]["name"], each["run"]["runId"]) for each in events] == [
        ("job", run_id("1")),
        ("job", run_id("1")),
        ("job", run_id("3")),
    ]


def test_a_start_that_reuses_the_flink_id_of_an_ended_run_is_a_new_run():
    events = [stream("COMPLETE", "job", "1", 0, flink="0"), stream("START", "job", "2", 1, flink="0")]
    assert [job.state for job in fold(repaired(events)).jobs] == ["RUNNING"]


@pytest.mark.parametrize(
    ("namespace", "expected"),
    [
        ("kafka://127.0.0.1:4012", KAFKA),
        ("kafka://127.0.0.1:4012,localhost:4012", KAFKA),
        ("http://127.0.0.1:4012/prefix", "http://kafka:9092/prefix"),
        ("127.0.0.1:4012", "kafka:9092"),
        ("kafka://127.0.0.1:40123", "kafka://127.0.0.1:40123"),
        ("kafka://notlocalhost:4012", "kafka://notlocalhost:4012"),
    ],
)
def test_only_whole_addresses_are_mapped(namespace, expected):
    assert mapped(namespace, ADDRESSES) == expected


def test_addresses_and_types_are_respelled_wherever_they_stand():
    def output(namespace, kind):
        alias = {"identifiers": [{"namespace": namespace, "name": "alias"}]}
        result = dataset("out", {"id": kind}, {"id": ["in.id"]}, namespace, symlinks=alias)
        result["facets"]["columnLineage"]["dataset"] = [{"namespace": namespace, "name": "in", "field": "id"}]
        return result

    told = event("COMPLETE", "job", "1", 0, [], [output("kafka://localhost:4012", "DECIMAL(10, 2)")])
    (outcome,) = outcomes([told], ADDRESSES)
    assert outcome.event["outputs"] == [output(KAFKA, "decimal(10,2)")]
    assert outcome.repairs == ("mapped-address", "unified-types")


@pytest.mark.parametrize(
    ("output", "reason"),
    [
        (dataset("out", namespace=""), "empty namespace"),
        (dataset("out", namespace="kafka://a:1,b:2"), "comma"),
        (dataset("out", namespace="my server"), "ASCII letters"),
        (dataset("out", symlinks={"identifiers": [{"namespace": "a,b", "name": "x"}]}), "comma"),
        (dataset(" "), "no name"),
        (dataset("out", {" ": "int"}), "a field"),
        (dataset("out", {"x" * 256: "int"}), "255"),
        (dataset("out", note={"text": "a\0"}), "NUL"),
    ],
)
def test_a_damaging_event_is_held_back_and_not_repeated(output, reason):
    held, later = outcomes([stream("START", "job", "1", 0, [], [output]), stream("RUNNING", "job", "1", 1)])
    assert (held.event, held.requests, held.held_back.job) == (None, (), "job")
    assert reason in held.held_back.reason
    assert later.event["outputs"] == []


def test_the_text_of_a_nul_escape_is_no_nul():
    assert repaired([event("START", "job", "1", 0, [dataset("in", note={"sql": r"'\u0000'"})])])


def test_repair_changes_nothing_that_it_is_given():
    memory = Memory()
    for sequence, each in enumerate(each for scenario in SCENARIOS.values() for each in scenario.events):
        before = copy.deepcopy(memory)
        outcome = repair(Received(sequence, json.dumps(each).encode(), {}), memory, BACKEND)
        assert memory == before
        memory.update(outcome.learned)


DATASETS = st.lists(
    st.sampled_from([dataset("a"), dataset("a", ID), dataset("b", ID, {"id": ["a.id"]}), dataset("c")]),
    max_size=2,
)
EVENTS = st.builds(
    lambda kind, run, streaming, **rest: event(kind, run[0], run, streaming=streaming, **rest),
    st.sampled_from(["START", "RUNNING", "OTHER", "COMPLETE", "FAIL", "ABORT"]),
    st.sampled_from(["x1", "x2", "x3", "y1"]),
    st.booleans(),
    inputs=DATASETS,
    outputs=DATASETS,
)


@SEEDED
@given(st.lists(EVENTS, min_size=1, max_size=10))
def test_repairs_invent_no_edge_and_lose_none(events):
    events = [each | {"eventTime": at(second + 1)} for second, each in enumerate(events)]
    for all_runs in (False, True):
        before, after = fold(events, all_runs=all_runs), fold(repaired(events), all_runs=all_runs)
        assert (after.jobs, after.edges, after.column_edges) == (
            before.jobs,
            before.edges,
            before.column_edges,
        )


@SEEDED
@given(st.lists(EVENTS, min_size=1, max_size=10), st.sets(st.integers(0, 9), max_size=3))
def test_the_events_can_be_read_back_from_the_requests(events, runless):
    events = [each | {"eventTime": at(second + 1)} for second, each in enumerate(events)]
    for place in runless.intersection(range(len(events))):
        events[place] = {
            key: value for key, value in events[place].items() if key not in ("run", "eventType")
        }
    requests = [request for outcome in outcomes(events) for request in outcome.requests]
    listed = [each for request in requests if "run" in request for each in events_behind(request)]
    last_of_job = {request["job"]["name"]: request["job"] for request in requests if "job" in request}
    noted = [each for job in last_of_job.values() for each in events_in(job.get("facets", {}))]
    assert reach(fold(listed + noted)) == reach(fold(events))


@SEEDED
@given(
    st.lists(st.tuples(st.sampled_from(["START", "COMPLETE", "FAIL", "ABORT"]), DATASETS, DATASETS)),
    st.booleans(),
)
def test_the_backend_is_given_the_edges_that_the_fold_gives(runs, streaming):
    events = [
        event(kind, "job", str(number), number + 1, inputs, outputs, streaming=streaming)
        for number, (kind, inputs, outputs) in enumerate(runs)
    ]
    told = [current.edges for outcome in outcomes(events) for current in outcome.learned.jobs.values()]
    assert (told[-1] if told else set()) == {
        (f"{edge.direction}s", edge.dataset) for edge in fold(events).edges
    }


def test_runs_of_a_job_that_is_its_own_parent_are_read_back_together():
    events = [
        event("COMPLETE", "app", name, second, [dataset(name)], parent=("app", "0"))
        for second, name in enumerate("ab")
    ]
    requests = [request for outcome in outcomes(events) for request in outcome.requests if "run" in request]
    assert [request["run"]["facets"] for request in requests] == [{}, {}]
    assert fold(each for request in requests for each in events_behind(request)) == fold(events)


def test_a_deleted_facet_is_not_brought_back_and_its_deletion_is_not_repeated():
    alias = {"identifiers": [{"namespace": KAFKA, "name": "other"}]}
    _, deleting, later = outcomes(
        [
            event("START", "job", "1", 0, [], [dataset("out", ID, symlinks=alias)]),
            event("RUNNING", "job", "1", 1, [], [dataset("out", symlinks={"_deleted": True})]),
            event("COMPLETE", "job", "1", 2),
        ]
    )
    assert deleting.event["outputs"] == [dataset("out", ID, symlinks={"_deleted": True})]
    assert later.event["outputs"] == [dataset("out", ID)]
    assert "symlinks" not in later.requests[0]["outputs"][0]["facets"]


def test_a_column_with_no_list_of_inputs_does_not_become_a_constant():
    def output(columns):
        return [dataset("out", ID, columnLineage={"fields": columns})]

    events = [
        event("START", "job", "1", 0, [], output({"id": {}})),
        event("COMPLETE", "job", "1", 1, [], output({})),
    ]
    assert [job.sourceless for job in fold(repaired(events)).jobs] == [()]


def _places(value):
    for key, child in list(value.items() if isinstance(value, dict) else enumerate(value)):
        yield value, key
        if isinstance(child, dict | list):
            yield from _places(child)


@settings(SEEDED, max_examples=400)
@given(st.sampled_from(sorted(SCENARIOS)), st.randoms(use_true_random=True))
def test_whatever_the_parser_takes_can_be_repaired(name, random):
    events = json.loads(json.dumps(SCENARIOS[name].events))
    for _ in range(random.randint(1, 4)):
        holder, key = random.choice(list(_places(random.choice(events))))
        holder[key] = random.choice(
            [None, "", "x", 1, 1.5, True, [], [1], [{}], {}, {"name": 1}, {"fields": 1}]
        )
    taken = []
    for each in events:
        try:
            taken.append(parse_event(json.dumps(each).encode()))
        except MalformedEvent:
            continue
    for outcome in outcomes(taken):
        assert outcome.held_back or outcome.requests or outcome.repairs == ("skipped-late-heartbeat",)


@SEEDED
@given(st.integers(0, 400), st.integers(0, 20), st.binary(max_size=8))
def test_the_parser_takes_or_refuses_any_bytes(start, length, noise):
    body = json.dumps(stream("START", "job", "1", 0, [dataset("in", ID)])).encode()
    body = body[:start] + noise + body[start + length :]
    try:
        parsed = parse_event(body)
    except MalformedEvent as error:
        assert str(error)
    else:
        assert not body.isascii() or parsed == json.loads(body)
