"""The journal and the reader against a real Marquez."""

import os
import signal
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import quote

import httpx
import pytest

from lab.components.marquez.form import marquez_form
from lab.core.checks import Check
from lab.journal.own_events import quality_report
from lab.lineage.model.fold import fold
from lab.lineage.readers.event_files import read_path
from lab.lineage.readers.marquez import catalog, read_events, read_graph, views
from tests.journal.events import KAFKA, dataset, event
from tests.journal.servers import drained, journal_at, until
from tests.marquez.real import real_marquez
from tests.marquez.recordings import addresses, post_directly, received, relay, stated_graph
from tests.marquez.scenarios import ID, SCENARIOS, outline, reach, stream, writer_whose_version_lies_deep

pytestmark = pytest.mark.marquez

SHARED = Path(__file__).resolve().parents[3] / "shared" / "events"
SHARED_CASES = [
    *("spark-columns", "spark-simple", "spark-complete", "airflow.jsonl", "flink.jsonl"),
    *(f"diff-{kind}-{side}.txt" for kind in ("success", "failure") for side in ("prev", "next")),
    *("marquez-seed.json", "marquez-null-nominal-end-time.json", "marquez-dataset-event.json"),
    *(f"marquez-required-{kind}.json" for kind in ("nanoseconds", "no-timezone", "only")),
]
CASES = sorted(path.name for path in SHARED.parent.glob("cases/*.json*"))


@pytest.fixture(scope="module")
def server():
    if not os.environ.get("LAB_MARQUEZ_JAR"):
        pytest.skip("LAB_MARQUEZ_JAR names no Marquez jar")
    with real_marquez(os.environ["LAB_MARQUEZ_JAR"]) as marquez:
        yield marquez


@pytest.fixture
def marquez(server):
    server.empty()
    return server


@pytest.mark.parametrize("name", SCENARIOS)
def test_scenario_ends_in_its_graph(name, marquez, tmp_path):
    scenario = SCENARIOS[name]
    _, repaired = relay(scenario.events, marquez.url, tmp_path)
    graph = read_graph(marquez.url)
    assert outline(graph, scenario.states) == (scenario.states, scenario.edges, scenario.columns)
    assert graph == fold(repaired) == stated_graph(marquez.url)


def test_a_writer_keeps_its_column_edges_behind_a_hundred_versions_by_another(marquez, tmp_path):
    scenario = writer_whose_version_lies_deep(later_writes=101)
    relay(scenario.events, marquez.url, tmp_path)
    assert outline(read_graph(marquez.url), scenario.states)[2] == scenario.columns


@pytest.mark.parametrize("case", CASES)
def test_private_gets_the_verdict_of_the_events_through_the_journal(case, marquez, tmp_path):
    events = list(read_path(SHARED.parent / "cases" / case))
    status, repaired = relay(events, marquez.url, tmp_path)
    assert status.held_back == []
    assert reach(stated_graph(marquez.url)) == reach(fold(repaired)) == reach(fold(events))
    if case.startswith(("marquez-", "python-client-", "journal-")):
        assert read_graph(marquez.url) == fold(events)


@pytest.mark.parametrize("case", CASES)
def test_private_misses_nothing_in_a_marquez_that_was_fed_directly(case, marquez):
    events = list(read_path(SHARED.parent / "cases" / case))
    assert set(post_directly(events, marquez.url)) == {201}
    assert reach(stated_graph(marquez.url)) >= reach(fold(events))


def test_marquez_fails_on_the_empty_input_facets_of_a_job_event(marquez):
    (declared,) = SCENARIOS["job_event_with_columns"].events
    body = marquez_form(declared)
    body["inputs"][0]["inputFacets"] = {}
    assert httpx.post(f"{marquez.url}/api/v1/lineage", json=body, trust_env=False).status_code == 500


@pytest.mark.parametrize(
    "name", ["restarted_without_datasets", "swapped_for_a_variant_and_back", "listener_before_job"]
)
def test_scenario_goes_wrong_without_the_journal(name, marquez):
    scenario = SCENARIOS[name]
    assert set(post_directly(scenario.events, marquez.url)) == {201}
    assert outline(read_graph(marquez.url), scenario.states)[1] != scenario.edges


def test_the_demo_gives_the_same_graph_in_both_stores(marquez, tmp_path):
    status, repaired = relay(received("demo"), marquez.url, tmp_path, addresses("demo"))
    graph = read_graph(marquez.url)
    assert (status.held_back, len(graph.edges)) == ([], 10)
    assert graph == fold(repaired)


@pytest.mark.parametrize("case", SHARED_CASES)
def test_other_emitters_events_read_back_with_the_same_edges(case, marquez, tmp_path):
    if not SHARED.is_dir():
        pytest.skip("../shared/events is absent")
    status, _ = relay(read_path(SHARED / case), marquez.url, tmp_path)
    graph, folded = read_graph(marquez.url), fold(read_path(SHARED / case))
    assert status.held_back == []
    assert graph.edges == folded.edges
    assert graph.column_edges == folded.column_edges
    assert reach(stated_graph(marquez.url)) == reach(folded)


@pytest.mark.parametrize("name", ["several_emitters_name_one_topic", "schema_long_after_listener"])
def test_quality_shows_and_outlasts_a_heartbeat_and_changes_no_graph(name, marquez, tmp_path):
    events = SCENARIOS[name].events[:-1]
    heartbeat = {**events[0], "eventType": "RUNNING", "inputs": [], "outputs": []}
    with journal_at(tmp_path / "journal.db", forward=marquez.url) as journal:
        for each in events:
            journal.post(each)
        drained(journal)
        before = read_graph(marquez.url)
        for each in before.datasets:
            journal.post(quality_report(each, [Check("exact", "failed", "1 row is missing")], 7))
        for follows in ([], [heartbeat]):
            for each in follows:
                journal.post(each)
            drained(journal)
            assert read_graph(marquez.url) == before == fold(journal.events())
            for each in before.datasets:
                path = f"/api/v1/namespaces/{quote(KAFKA, safe='')}/datasets/{each.name}"
                facets = httpx.get(marquez.url + path, trust_env=False).json()["facets"]
                assert facets["dataQualityAssertions"]["assertions"][0]["success"] is False
                assert facets["dataQualityMetrics"]["rowCount"] == 7


@pytest.mark.parametrize(
    ("facets", "reason"),
    [({"documentation": {}}, "refused it: 422"), ({"dataSource": {"uri": "a b"}}, "otherwise healthy: 500")],
)
def test_an_event_that_marquez_refuses_spoils_no_later_one(facets, reason, marquez, tmp_path):
    events = [
        stream("START", "job", "1", 0, [dataset("in", ID, **facets)]),
        stream("RUNNING", "job", "1", 1, [dataset("in", ID)], [dataset("out", ID)]),
    ]
    status, repaired = relay(events, marquez.url, tmp_path)
    assert [held.sequence for held in status.held_back] == [1]
    assert reason in status.held_back[0].reason
    assert read_graph(marquez.url) == fold(repaired) == fold(events[1:])


def test_what_is_held_back_would_have_broken_marquez(marquez):
    post_directly(SCENARIOS["damaging_event_in_between"].events[:1], marquez.url)
    assert httpx.get(f"{marquez.url}/api/v1/namespaces", trust_env=False).status_code == 500


def test_names_that_are_awkward_in_a_url_read_back(marquez, tmp_path):
    names = [("file", "/tmp/a b"), ("arn:aws:glue:x:1", "table/a"), (KAFKA, ".."), (KAFKA, "1:é#%?;\\")]
    outputs = [dataset(name, ID, namespace=namespace) for namespace, name in names]
    _, repaired = relay([event("COMPLETE", "1:a#b/c d", "1", 0, [], outputs)], marquez.url, tmp_path)
    graph = read_graph(marquez.url)
    assert len(graph.edges) == 4
    assert graph == fold(repaired)


def test_pages_lose_and_double_nothing_even_among_events_of_one_time(marquez, tmp_path, monkeypatch):
    monkeypatch.setattr(views, "_EVENTS_PER_PAGE", 3)
    monkeypatch.setattr(catalog, "_PER_PAGE", 4)
    times = (
        ["2025-01-01T00:00:00Z"] * 7 + ["2025-01-01T03:00:00.123456789+02:00"] * 4 + ["2031-01-01T00:00:00Z"]
    )
    events = [event("START", f"job{n:02}", str(n)) | {"eventTime": time} for n, time in enumerate(times)]
    relay(events, marquez.url, tmp_path)
    names = [each["job"]["name"] for each in events]
    assert sorted(each["job"]["name"] for each in read_events(marquez.url)) == names
    assert [job.name for job in read_graph(marquez.url).jobs] == names


@pytest.mark.parametrize(("name", "how"), [("marquez", signal.SIGKILL), ("postgres", signal.SIGQUIT)])
def test_every_event_of_many_writers_arrives_through_an_outage(name, how, marquez, tmp_path):
    events = [event("COMPLETE", f"job{n}", str(n), n, [], [dataset(f"out{n}", ID)]) for n in range(40)]
    with journal_at(tmp_path / "journal.db", forward=marquez.url) as journal, ThreadPoolExecutor(8) as pool:
        list(pool.map(journal.post, events[:20]))
        marquez.stop(name, how)
        list(pool.map(journal.post, events[20:]))
        until("the relay to notice", lambda: journal.status().relay_error)
        getattr(marquez, f"start_{name}")()
        status = drained(journal)
    assert (status.held_back, status.relay_error) == ([], None)
    assert read_graph(marquez.url) == fold(events)
