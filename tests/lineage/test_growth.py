"""Neither the work for an answer nor its text grows faster than the input."""

import json
import random
from datetime import timedelta

import pytest

from benchmarks import growth
from lab.core.errors import InputError
from lab.lineage.model import runs
from lab.lineage.model.graph import Column
from lab.lineage.model.nodes import Node, find_node
from lab.lineage.model.sources import lineage_of
from lab.lineage.questions import steps
from lab.lineage.questions.causes import diagnose
from lab.lineage.questions.privacy import exposures
from lab.lineage.questions.walk import Walk
from lab.lineage.readers import event_files
from tests.journal.test_commands import lab


def index_of(events):
    return lineage_of(events, store="events", all_runs=True).index


def ask(folder, events, *words):
    (folder / "events.jsonl").write_text("\n".join(map(json.dumps, events)))
    return lab(*words, "--from", "events.jsonl", cwd=folder).stdout


@pytest.mark.parametrize(
    ("shape", "start", "downstream"),
    [(growth.dated_without_columns, "t0.id", True), (growth.failed_tasks, "t0", False)],
)
def test_a_wide_job_is_crossed_in_a_few_steps_for_each_dataset(shape, start, downstream):
    index = index_of(shape(200))
    walk = Walk(index, find_node(index, start), downstream=downstream)
    assert len(walk.graph().datasets) == 401
    assert len(walk.graph().edges) == 601
    assert len(walk.visits) < 800


def test_failed_mapped_tasks_are_not_compared_with_each_other(monkeypatch):
    compared = []
    monkeypatch.setattr(runs, "run_order", lambda run, order=runs.run_order: compared.append(1) or order(run))
    # Each starts after the one before has failed, so that any could be a retry.
    events = list(growth.failed_tasks(200))
    for number, event in enumerate(events):
        event["eventTime"] = (growth.START + timedelta(seconds=number)).isoformat()
    lineage = lineage_of(events, store="events")
    assert len(diagnose(lineage, find_node(lineage.index, "t0")).findings) == 200
    assert len(compared) < 4000


def test_private_values_cross_a_wide_job_once():
    asked = []
    index = index_of(growth.dated_without_columns(200))
    assert len(exposures(index, Column("db", "t0", "id"), lambda *hop: asked.append(hop))) == 400
    assert len(asked) < 800


@pytest.mark.parametrize("seed", range(40))
def test_the_short_way_across_a_job_reaches_the_same_places(seed, monkeypatch):
    pick, names = random.Random(seed), [f"t{number}" for number in range(9)]
    index = index_of(
        growth.run(
            pick.choice("abc"),
            number,
            pick.sample(names, pick.randint(1, 2)),
            pick.choice(names),
            columns=pick.random() < 0.6,
        )
        for number in range(12)
    )

    def answers():
        columns = [
            Column(name.namespace, name.name, field) for name in index.datasets for field in (None, "id")
        ]
        walks = [Walk(index, Node.of(each), downstream=way) for each in columns for way in (True, False)]
        leaks = [exposures(index, each, lambda *hop: False) for each in columns if each.field]
        return [(walk.effects, walk.jobs) for walk in walks], [
            {(visit.step.place, visit.effect, visit.depth) for visit in visits} for visits in leaks
        ]

    every_pair = answers()
    monkeypatch.setattr(steps, "MOST_PAIRS", 0)
    assert answers() == every_pair


def test_a_leak_at_the_end_of_a_long_chain_shows_both_ends_and_the_unknown_hop(tmp_path):
    events = list(growth.chain(300))
    events[100] = growth.run("job100", 100, ["t100"], "t101", columns=False)
    (tmp_path / "lineage.yaml").write_text(growth.contract([f"t{number}" for number in range(1, 300)]))
    said = ask(tmp_path, events, "verify")
    [route] = [line for line in said.splitlines() if "values reach db::t300" in line]
    assert "t4.id -> (96 jobs) -> t100.id -> [job100, unknown: no column lineage] -> t101.id" in route
    assert route.endswith("[job299] -> db::t300::id")
    assert len(route) < 500


def test_history_shows_the_latest_runs_and_counts_the_rest(tmp_path):
    events = list(growth.dated(60))
    said = ask(tmp_path, events, "history", "extract")
    assert (said.count("COMPLETED"), "left out: 10." in said) == (50, True)
    assert ask(tmp_path, events, "history", "extract", "--limit", "0").count("COMPLETED") == 60
    whole = json.loads(ask(tmp_path, events, "history", "extract", "--json"))
    cut = json.loads(ask(tmp_path, events, "history", "extract", "--json", "--limit", "2"))
    assert (len(whole["runs"]), cut["runs"], cut["omitted"]) == (60, whole["runs"][-2:], 58)


@pytest.fixture
def read(tmp_path, monkeypatch):
    monkeypatch.setattr(event_files, "MAX_EVENT_BYTES", 2000)

    def read(text):
        (tmp_path / "events.json").write_text(text)
        return list(event_files.read_path(tmp_path / "events.json"))

    return read


@pytest.mark.parametrize("indent", [None, 1])
def test_the_limit_holds_for_each_event_of_an_envelope_not_for_the_whole(read, indent):
    events = list(growth.chain(20))
    envelope = json.dumps({"about": {"events": 1}, "events": events, "totalCount": 20}, indent=indent)
    assert read(f"{envelope}\n{envelope}") == events * 2


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"events": EVENTS, "format": "lineage-lab recording", "version": 9}', "version 9"),
        ('{"events": EVENTS, "totalCount": 20', "cut off"),
        ('{"events": [{"inputs": EVENTS}]}', "larger than the limit"),
        ('{"job": {"namespace": "a", "name": "b"}, "events": EVENTS}', "larger than the limit"),
    ],
)
def test_a_large_envelope_is_still_checked(read, text, cause):
    with pytest.raises(InputError, match=cause):
        read(text.replace("EVENTS", json.dumps(list(growth.chain(20)))))
