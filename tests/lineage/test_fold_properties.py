"""Seeded properties of the fold, on events that use every facet that it reads."""

import json
from random import Random

import pytest

from lab.lineage.model.aliases import merge_graphs
from lab.lineage.model.fold import fold, graph_of
from lab.lineage.model.history import History
from lab.lineage.model.nodes import Node
from lab.lineage.questions.causes import diagnose
from lab.lineage.questions.node_history import history_of
from tests.lineage.making import COPY, HASH, dataset, dataset_event, event, lineage, name, source

SEEDS = [range(start, start + 100) for start in range(0, 300, 100)]
TABLES, FIELDS, JOBS, RUNS = "abcd", ["v", "w"], "jkp", "12345"
SPELLINGS = [*FIELDS, "V", '"v"']
DELETED = {"_deleted": True}


def random_dataset(random, *, plain):
    fields = FIELDS if plain else SPELLINGS
    table = random.choice(TABLES if plain else [*TABLES, "A", '"a"'])
    parts = {
        "fields": dict.fromkeys(random.sample(fields, 2), random.choice(["int", "text"])),
        "columns": {
            random.choice(fields): [
                source(f"{random.choice(TABLES)}.{random.choice(fields)}", random.choice([COPY, HASH]))
                for _ in range(random.randrange(3))
            ]
        },
        "lifecycleStateChange": {
            "lifecycleStateChange": random.choice(
                ["DROP", "CREATE", "TRUNCATE", *(() if plain else ["RENAME"])]
            ),
            "previousIdentifier": name(random.choice(TABLES)),
        },
        "dataQualityAssertions": {"assertions": [{"name": "t", "success": random.random() < 0.5}]},
        "rows": random.randrange(3),
    }
    made = dataset(table, **{key: part for key, part in parts.items() if random.random() < 0.35})
    if not plain and random.random() < 0.1:
        made["facets"]["symlinks"] = {"identifiers": [name(random.choice(TABLES))]}
    if not plain and random.random() < 0.1:
        made["facets"][random.choice(["schema", "symlinks", "columnLineage", "lineage"])] = DELETED
    return made


def random_run_event(random, kind, run, *, plain, streaming=False):
    sides = ([random_dataset(random, plain=plain) for _ in range(random.randrange(3))] for _ in "io")
    extras = {key: random.choice("xy") for key in ("sql", "error") if random.random() < 0.3}
    made = event(
        random.choice(JOBS), kind, random.randrange(8), *sides, run=run, streaming=streaming, **extras
    )
    if random.random() < 0.5:
        parent = {"run": {"runId": random.choice(RUNS[:2])}, "job": {"namespace": "lab", "name": "p"}}
        made["run"]["facets"]["parent"] = parent
    if random.random() < 0.15:
        origin = {**name(random.choice(TABLES)), "type": "DATASET", "field": "v"}
        entry = {**name(random.choice(TABLES)), "type": "DATASET", "fields": {"v": {"inputs": [origin]}}}
        made["job"]["facets"]["lineage"] = {"entries": [entry]}
    if random.random() < 0.15:
        made["job"]["facets"]["jobType"]["emissionPattern"] = {"eventContentMode": "COMPLETE_SNAPSHOT"}
    return made


def random_events(random, *, plain=False):
    """Plain events give each table and column one name, so that edges can be compared by name."""
    events = []
    for _ in range(random.randint(1, 14)):
        kind = random.choice(["START", "RUNNING", "COMPLETE", "COMPLETE", "FAIL", "ABORT"])
        made = random_run_event(
            random, kind, random.choice(RUNS), plain=plain, streaming=random.random() < 0.2
        )
        if random.random() < 0.1:
            del made["run"], made["eventType"]
        elif random.random() < 0.1:
            made = dataset_event(random_dataset(random, plain=plain), random.randrange(8))
        events.append(made)
    return events


def answers(found):
    nodes = [Node("dataset", each.namespace, each.name) for each in found.graph.datasets]
    jobs = [Node("job", each.namespace, each.name) for each in found.graph.jobs]
    return (
        found.graph,
        [diagnose(found, node) for node in nodes],
        [history_of(found, n) for n in nodes + jobs],
    )


@pytest.mark.parametrize("seeds", SEEDS)
def test_order_and_repetition_change_no_graph_and_no_answer(seeds):
    for seed in seeds:
        random = Random(seed)
        events = random_events(random)
        jumbled = events + random.choices(events, k=5)
        random.shuffle(jumbled)
        all_runs = seed % 4 == 0
        assert answers(lineage(jumbled, all_runs=all_runs)) == answers(lineage(events, all_runs=all_runs)), (
            seed
        )


@pytest.mark.parametrize("seeds", SEEDS)
def test_adding_an_open_or_failed_batch_run_never_removes_an_edge(seeds):
    def edges(graph):
        return {*graph.edges, *((edge.source, edge.target, edge.job) for edge in graph.column_edges)}

    for seed in seeds:
        random = Random(seed)
        events = random_events(random, plain=True)
        before = edges(fold(events))
        for kind in ("START", "RUNNING", "FAIL", "ABORT"):
            assert before <= edges(fold([*events, random_run_event(random, kind, "new", plain=True)])), seed


@pytest.mark.parametrize("seeds", SEEDS)
def test_folding_between_events_and_merging_alone_change_nothing(seeds):
    for seed in seeds:
        events = random_events(Random(seed))
        history = History().add(events[:5])
        graph_of(history)
        graph = graph_of(history.add(events[5:]))
        assert graph == fold(events) == merge_graphs([graph]), seed


def containers(value):
    if isinstance(value, dict | list) and value:
        yield value
        for child in value.values() if isinstance(value, dict) else value:
            yield from containers(child)


@pytest.mark.parametrize("seeds", SEEDS)
def test_bent_facets_leave_a_graph_whose_edges_all_have_their_ends(seeds):
    for seed in seeds:
        random = Random(seed)
        events = json.loads(json.dumps(random_events(random)))
        for holder in random.choices(list(containers(events))[1:], k=20):
            key = random.choice(list(holder)) if isinstance(holder, dict) else random.randrange(len(holder))
            holder[key] = random.choice([None, True, 7, "", "x", [], [None], [[]], {}, {"name": []}])
        graph = answers(lineage(events))[0]
        ends = {end.dataset for edge in graph.column_edges for end in (edge.source, edge.target)}
        assert ends | {edge.dataset for edge in graph.edges} <= {each.id for each in graph.datasets}, seed
        assert {edge.job for edge in graph.column_edges} <= {job.id for job in graph.jobs}, seed
