"""A long history costs the journal no more than a short one, and pruning it changes no graph."""

import json
import random
import sqlite3
import time
from contextlib import closing
from datetime import datetime

import httpx
import pytest

from lab.components import BACKEND
from lab.core.errors import ServiceError
from lab.journal import compaction
from lab.journal.compaction import Compactor
from lab.journal.replay import Replay, whole_history
from lab.journal.store import Store, WorkingSet
from lab.lineage.model.fold import fold
from lab.lineage.model.sources import lineage_of
from tests.journal.events import at, dataset, event, job_event, outcomes, repaired
from tests.journal.servers import journal_at

ID = {"id": "string"}


@pytest.fixture(autouse=True)
def small_rounds(monkeypatch):
    monkeypatch.setattr(compaction, "_FEWEST_EVENTS", 10)
    monkeypatch.setattr(compaction, "_MOST_EVENTS", 30)
    monkeypatch.setattr(compaction, "_RECENT_EVENTS", 2)


@pytest.fixture
def store(tmp_path):
    with closing(Store(tmp_path / "journal.db")) as store:
        yield store


def append(store, events):
    store.append([json.dumps(each).encode() for each in events])


def batch(job, second, source="in", end="COMPLETE", parent=None, **facets):
    sides = [dataset(source, ID)], [dataset(f"{job}_out", ID, {"id": [f"{source}.id"]}, **facets)]
    return [
        event("START", job, f"{job} {second}", second, parent=parent),
        event(end, job, f"{job} {second}", second + 1, *sides, parent=parent),
    ]


def routine(rounds):
    """A batch, a workflow with a task, a stream's heartbeat and its micro-batch, and a dataset's report."""
    events = [event("START", "app", "app")]
    for second in range(10, 10 * rounds + 10, 10):
        events += batch("copy", second, version={"datasetVersion": str(second)})
        events += [event("START", "dag", f"dag {second}", second)]
        events += batch("task", second + 1, parent=("dag", f"dag {second}"))
        events += [event("COMPLETE", "dag", f"dag {second}", second + 3)]
        events += [event("RUNNING", "stream", "stream", second, [], [dataset("topic", ID)], streaming=True)]
        events += batch("micro", second, parent=("app", "app"))
        events += [
            {"eventTime": at(second), "dataset": dataset("in", dataQualityMetrics={"rowCount": second})}
        ]
    return events


def mixed(seed):
    choose = random.Random(seed).choice
    events = []
    for second in range(10, 700, 10):
        job, source = choose("ab"), choose(["in", "in", "in", "secret", "a_out"])
        facets = choose(
            [{}] * 6
            + [{"lifecycleStateChange": {"lifecycleStateChange": "DROP"}}]
            + [{"symlinks": {"identifiers": [{"namespace": "s3://b", "name": job}]}}]
        )
        parent = choose([None, None, ("dag", f"dag {second // 40}")])
        end = choose(["COMPLETE"] * 5 + ["FAIL", "FAIL", "RUNNING"])
        events += batch(job, second - choose([0, 0, 0, 5, 35]) + 100, source, end, parent, **facets)
        events += choose([[]] * 9 + [[job_event(job, second + 102, [dataset(source)], [dataset("x", ID)])]])
    return events


def present(store):
    return [outcome.event for _, outcome in Replay(store, BACKEND).advance() if outcome.event]


def seconds(second):
    return datetime.fromisoformat(at(second)).timestamp()


def test_the_working_set_and_a_readers_memory_do_not_grow_with_the_history(store):
    events, sizes = routine(40), []
    for part in (events[:201], events[201:]):
        append(store, part)
        Compactor(store, BACKEND).catch_up()
        sizes.append(len(store.working_set().sequences))
    assert max(sizes) < 45
    assert fold(present(store)) == fold(repaired(events))
    whole = Replay(store, BACKEND, WorkingSet())
    assert [each.requests for _, each in whole.advance()] == [each.requests for each in outcomes(events)]
    assert len(whole.memory.runs) < 45


def test_a_restart_relays_the_same_requests_as_the_whole_history_would(store):
    events = routine(14)
    append(store, events[:111])
    Compactor(store, BACKEND).catch_up()
    append(store, events[111:])
    assert store.horizon() > 80
    requests = [each.requests for _, each in Replay(store, BACKEND).advance() if each.sequence > 111]
    assert requests == [each.requests for each in outcomes(events)[111:]]


@pytest.mark.parametrize("seed", range(8))
def test_neither_compaction_nor_pruning_changes_the_graph_or_freshness(seed, store):
    def facts(events):
        lineage = lineage_of(events, store="journal")
        return lineage.graph, [lineage.timeline.last_written_s(each.id) for each in lineage.graph.datasets]

    events, compactor = mixed(seed), Compactor(store, BACKEND)
    append(store, events)
    compactor.catch_up()
    expected = facts(repaired(events))
    assert facts(present(store)) == expected
    assert compactor.prune(seconds(500)) + compactor.prune(time.time()) > 0
    assert facts(present(store)) == facts(whole_history(store, BACKEND)) == expected


def test_the_fold_overrules_a_wrong_choice_of_events(store, monkeypatch):
    monkeypatch.setattr(compaction, "needed", lambda *arguments: set())
    append(store, routine(4))
    Compactor(store, BACKEND).catch_up()
    assert store.horizon()
    assert fold(present(store)) == fold(repaired(routine(4)))


def test_pruning_keeps_what_is_young_held_back_or_not_yet_relayed(store):
    harmful = event("START", "bad", "bad", 0, [dataset("x", namespace="a,b")])
    append(store, [harmful, *(each for second in range(10, 210, 10) for each in batch("copy", second))])
    compactor = Compactor(store, BACKEND)
    store.mark_forwarding()
    assert compactor.prune(time.time()) == 0
    store.mark_relayed(11, None, 0)
    assert compactor.prune(time.time()) == 8
    assert [each.sequence for each in store.read()] == [1, *range(10, 42)]
    store.mark_relayed(41, None, 0)
    compactor.prune(seconds(150))
    assert [each.event()["eventTime"] for each in store.read()][:3] == [at(0), at(140), at(141)]


def test_pruning_is_refused_if_a_late_event_needs_its_old_run(store):
    late = event("COMPLETE", "copy", "copy 10", 900, [dataset("other")], [dataset("copy_out")])
    append(store, [*batch("copy", 10), *batch("copy", 20), *batch("copy", 30), late])
    with pytest.raises(ServiceError, match="the graph would change"):
        Compactor(store, BACKEND).prune(seconds(100))
    assert len(list(store.read())) == 7


def test_a_refusal_brings_back_the_run_that_the_refused_one_had_replaced(store):
    events = [each for second in range(10, 160, 10) for each in batch("copy", second)]
    append(store, events)
    Compactor(store, BACKEND).catch_up()
    assert store.horizon() == 30
    for sequence in (28, 30):
        store.mark_relayed(sequence, "no", 0)
    assert fold(present(store)) == fold(repaired(events[:27] + events[28:29]))


def test_a_store_of_format_1_keeps_every_event_and_its_page_counts_them(tmp_path):
    path, events = tmp_path / "journal.db", routine(10)
    with closing(sqlite3.connect(path)) as db, db:
        db.executescript(
            f"""
            CREATE TABLE address_maps (id INTEGER PRIMARY KEY, addresses BLOB NOT NULL);
            CREATE TABLE events (
                sequence INTEGER PRIMARY KEY, address_map INTEGER NOT NULL, body BLOB NOT NULL);
            CREATE TABLE refusals (sequence INTEGER PRIMARY KEY, reason TEXT NOT NULL);
            CREATE TABLE relay (sequence INTEGER NOT NULL);
            INSERT INTO address_maps VALUES (1, '{{}}');
            INSERT INTO refusals VALUES (2, 'no');
            INSERT INTO relay VALUES (7);
            PRAGMA application_id = {int.from_bytes(b"OLJN")};
            PRAGMA user_version = 1;
            PRAGMA journal_mode = WAL;
            """
        )
        db.executemany(
            "INSERT INTO events VALUES (NULL, 1, ?)", [(json.dumps(each).encode(),) for each in events]
        )
    before = path.read_bytes()
    with closing(Store(path, read_only=True)) as store:
        assert len(list(whole_history(store, BACKEND))) == len(events)
    assert (path.read_bytes(), list(tmp_path.iterdir())) == (before, [path])
    with journal_at(path) as journal:
        assert list(journal.events(repaired=False)) == events
        status = journal.status()
        nodes = httpx.get(f"{journal.url}/internal/page", trust_env=False, timeout=60).json()["nodes"]
        assert len(journal.runs()) < 30
    assert (status.events, [each.reason for each in status.held_back]) == (len(events), ["no"])
    assert sum(node["eventCount"] for node in nodes) == len(events) - 1
    with closing(Store(path)) as store:
        assert (store.relayed_sequence, store.forwards) == (7, True)
