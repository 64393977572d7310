import io
import json

import msgspec
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from lab.core.errors import InputError
from lab.lineage.contracts.contract import load_contract
from lab.lineage.contracts.contract_text import contract_text, updated_text
from lab.lineage.contracts.snapshot import snapshot
from lab.lineage.contracts.verification import check_contract
from lab.lineage.model.fold import fold
from lab.lineage.model.graph import graph_document
from lab.lineage.model.nodes import Node
from lab.lineage.model.sources import Lineage
from lab.lineage.questions.causes import diagnose
from lab.lineage.questions.diff import diff
from lab.lineage.questions.node_history import history_of
from lab.lineage.questions.walk import Walk
from lab.lineage.readers.event_files import read_stream
from lab.report.text import graph_text
from tests.lineage import making
from tests.lineage.making import COPY, FILTER, HASH, lineage, lines, shop

seeded = settings(max_examples=60, derandomize=True, deadline=None, database=None)

TABLES = ["a", "A", "x.y", "s3://b::x/y", "s3a://b::x/y", "/p/*", "null", "订单: #1", "k:9092::a"]
FIELDS = ["id", "on", "1.0", "a b", "né, 'x'", "~", "<<", "0x1F"]


def random_events(random):
    def table(**parts):
        fields = {field: random.choice(["int", "DECIMAL(10, 2)", None]) for field in random.sample(FIELDS, 2)}
        alias = random.choice(TABLES) if random.random() < 0.1 else None
        return making.dataset(random.choice(TABLES), fields, alias=alias, rows=random.randrange(3), **parts)

    def sources(inputs, kinds):
        return [
            {
                "namespace": each["namespace"],
                "name": each["name"],
                "field": random.choice(FIELDS),
                "transformations": random.choice(kinds),
            }
            for each in inputs
            if random.random() < 0.6
        ]

    events = []
    for _ in range(random.randint(1, 10)):
        inputs = [table() for _ in range(random.randrange(3))]
        kinds = [[], [COPY], [HASH], [FILTER], [COPY, FILTER]]
        outputs = [
            table(
                columns={random.choice(FIELDS): sources(inputs, kinds)}, steering=sources(inputs, [[FILTER]])
            )
            for _ in range(random.randrange(3))
        ]
        extras = {
            key: random.choice("pq")
            for key in ("parent", "sql", "owner", "error", "streaming")
            if random.random() < 0.3
        }
        job = random.choice(["j", "other::j", "k*", "true"])
        kind = random.choice(["START", "RUNNING", "COMPLETE", "FAIL", "ABORT"])
        events.append(
            making.event(job, kind, random.randrange(4), inputs, outputs, run=random.choice("123"), **extras)
        )
    return events


randoms = st.randoms(use_true_random=True)


def answers(found):
    nodes = [Node("dataset", each.namespace, each.name) for each in found.graph.datasets]
    return found.graph, [(diagnose(found, node), history_of(found, node)) for node in nodes]


def failures(contract, found):
    return [check for check in check_contract(contract, found) if check.status != "passed"]


@seeded
@given(randoms, st.booleans())
def test_shuffling_or_repeating_events_changes_no_graph_and_no_answer(random, all_runs):
    events = random_events(random)
    jumbled = events + random.choices(events, k=5)
    random.shuffle(jumbled)
    assert answers(lineage(jumbled, all_runs=all_runs)) == answers(lineage(events, all_runs=all_runs))


@seeded
@given(randoms)
def test_a_snapshot_passes_its_source_and_fails_without_any_one_edge(tmp_path_factory, random):
    found = lineage(random_events(random))
    assume(found.graph.edges)
    path = tmp_path_factory.getbasetemp() / "snapshot.yaml"
    path.write_text(contract_text(snapshot(found)), encoding="utf-8")
    contract = load_contract(path)
    assert contract == snapshot(found)
    assert failures(contract, found) == []
    for kind in ("edges", "column_edges"):
        edges = getattr(found.graph, kind)
        for edge in edges:
            poorer = Lineage(
                msgspec.structs.replace(found.graph, **{kind: tuple(each for each in edges if each != edge)})
            )
            assert failures(contract, poorer)
            # An aborted run that is left with no output may have been stopped before it could name one.
            was_cut_short = (
                found.index.jobs[edge.job].state == "ABORTED"
                and found.index.targets[edge.job]
                and not poorer.index.targets[edge.job]
            )
            changes = [each.change for each in diff(found, poorer) if each.kind != "unknown_hop"]
            assert changes == ["failed" if was_cut_short else "removed"]


@seeded
@given(randoms)
def test_an_updated_contract_passes_the_new_source(tmp_path_factory, random):
    old, new = lineage(random_events(random)), lineage(random_events(random))
    assume(old.graph.edges and new.graph.edges)
    earlier = snapshot(old)
    path = tmp_path_factory.getbasetemp() / "updated.yaml"
    path.write_text(updated_text(contract_text(earlier), earlier, snapshot(new, earlier)), encoding="utf-8")
    assert failures(load_contract(path), new) == []


@seeded
@given(randoms)
def test_a_saved_graph_reads_back_equal(random):
    graph = fold(random_events(random))
    assert list(read_stream(io.BytesIO(json.dumps(graph_document(graph)).encode()), "graph.json")) == [graph]


@seeded
@given(randoms)
def test_impact_and_trace_agree_on_which_datasets_are_connected(random):
    index = lineage(random_events(random)).index

    def pairs(downstream):
        walks = {
            name: Walk(index, Node("dataset", name.namespace, name.name), downstream=downstream)
            for name in index.datasets
        }
        return {(name, place.dataset) for name in walks for place in walks[name].places}

    assert pairs(True) == {(far, near) for near, far in pairs(False)}


def containers(value):
    if isinstance(value, dict | list) and value:
        yield value
        for child in value.values() if isinstance(value, dict) else value:
            yield from containers(child)


@settings(seeded, max_examples=400)
@given(randoms)
def test_bent_or_damaged_events_are_read_or_refused_but_never_crash(random):
    events = json.loads(json.dumps(shop(sql="select 1", parent="p", error="e")))
    for holder in random.choices(list(containers(events)), k=3):
        key = random.choice(list(holder)) if isinstance(holder, dict) else random.randrange(len(holder))
        holder[key] = random.choice(
            [None, True, 7, -1e300, float("nan"), "", "x", [], [None], [[]], {}, {"name": []}]
        )
    content = bytearray(lines(events).encode())
    if random.random() < 0.3:
        content[random.randrange(len(content))] = random.randrange(256)
    try:
        found = lineage(read_stream(io.BytesIO(content), "events.jsonl"))
    except InputError as error:
        assert error.cause.startswith("events.jsonl, line ")
    else:
        assert graph_text(answers(found)[0]).endswith(("column edge", "column edges"))
