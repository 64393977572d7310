"""Orders of events that a Marquez fed directly gets wrong, each with the graph that it must end in.

Their names differ, so that they can share one Marquez.
"""

from dataclasses import dataclass
from functools import partial

from tests.journal.events import KAFKA, at, dataset, event

ID = {"id": "string"}
ID_PRICE = {"id": "string", "price": "decimal(10,2)"}
stream = partial(event, streaming=True)


@dataclass(frozen=True)
class Scenario:
    events: list
    states: dict
    edges: set
    columns: set


def restarted_without_datasets():
    ends = [dataset("a_in", ID)], [dataset("a_out", ID, {"id": ["a_in.id"]})]
    events = [
        stream("START", "a", "a1", 0, *ends),
        stream("RUNNING", "a", "a1", 1),
        event("ABORT", "a", "a1", 2),
        stream("RUNNING", "a", "a1", 3),
        stream("START", "a", "a2", 4),
        stream("RUNNING", "a", "a2", 5),
    ]
    return Scenario(events, {"a": "RUNNING"}, {"a_in > a", "a > a_out"}, {"a_in.id > a_out.id"})


def swapped_for_a_variant_and_back():
    usual = [dataset("b_in", ID_PRICE)], [dataset("b_out", ID, {"id": ["b_in.id"]})]
    leaking = dataset("b_out", ID_PRICE, {"id": ["b_in.id"], "price": ["b_in.price"]})
    variant = [dataset("b_in", ID_PRICE), dataset("b_extra", ID)], [leaking, dataset("b_log", ID)]
    events = [
        stream("START", "b", "b1", 0, *usual),
        event("COMPLETE", "b", "b1", 1),
        stream("START", "b", "b2", 2, *variant),
        stream("START", "b", "b3", 3),
        stream("RUNNING", "b", "b3", 4, usual[0]),
        stream("RUNNING", "b", "b3", 5, *usual),
        # The variant died without a word, and is closed only now.
        event("FAIL", "b", "b2", 6),
    ]
    return Scenario(events, {"b": "RUNNING"}, {"b_in > b", "b > b_out"}, {"b_in.id > b_out.id"})


def _listener_and_job(name, order):
    bare = [dataset(f"{name}_in")], [dataset(f"{name}_out")]
    full = [dataset(f"{name}_in", ID)], [dataset(f"{name}_out", ID, {"id": [f"{name}_in.id"]})]
    told = {"listener": bare, "job": full, "heartbeat": ([], [])}
    events = [
        stream("RUNNING" if second else "START", name, name, second, *told[emitter], flink=name)
        for second, emitter in enumerate(order)
    ]
    events.append(event("ABORT", f"insert-into_{name}", f"{name} jobmanager", len(order), flink=name))
    edges = {f"{name}_in > {name}", f"{name} > {name}_out"}
    return Scenario(events, {name: "ABORTED"}, edges, {f"{name}_in.id > {name}_out.id"})


def listener_before_job():
    return _listener_and_job("c", ["listener", "job", "heartbeat"])


def job_before_listener():
    return _listener_and_job("d", ["job", "listener", "heartbeat"])


def schema_long_after_listener():
    return _listener_and_job("e", ["listener", *["heartbeat"] * 5, "job", "heartbeat"])


def several_emitters_name_one_topic():
    flink = {"id": "STRING", "price": "DECIMAL(10, 2)"}
    lake = dataset("f_lake", flink, {"price": ["f_orders.price"]})
    summary = dataset("f_sum", {"revenue": "double"}, {"revenue": ["f_lake.price"]})
    events = [
        stream("START", "f_ingest", "f1", 0, [dataset("f_orders", flink)], [lake]),
        event("COMPLETE", "f_produce", "f2", 1, [], [dataset("f_orders")]),
        event("COMPLETE", "f_spark", "f3", 2, [dataset("f_lake", ID_PRICE)], [summary]),
    ]
    return Scenario(
        events,
        {"f_ingest": "RUNNING", "f_produce": "COMPLETED", "f_spark": "COMPLETED"},
        {
            "f_produce > f_orders",
            "f_orders > f_ingest",
            "f_ingest > f_lake",
            "f_lake > f_spark",
            "f_spark > f_sum",
        },
        {"f_orders.price > f_lake.price", "f_lake.price > f_sum.revenue"},
    )


def parent_and_children():
    output = dataset("g_out", ID, {"id": ["g_in.id"]})
    events = [
        event("START", "g", "g1", 0),
        event("START", "g.write", "g2", 1, [dataset("g_in", ID)], [output], parent=("g", "g1")),
        event("COMPLETE", "g.write", "g2", 2),
        event("COMPLETE", "g.write", "g3", 3, [dataset("g_other", ID)], [], parent=("g", "g1")),
        event("COMPLETE", "g", "g1", 4),
    ]
    edges = {"g_in > g.write", "g_other > g.write", "g.write > g_out"}
    return Scenario(events, {"g": "COMPLETED", "g.write": "COMPLETED"}, edges, {"g_in.id > g_out.id"})


def column_edge_before_its_input_is_described():
    events = [
        event("COMPLETE", "h", "h1", 0, [dataset("h_in")], [dataset("h_out", ID, {"id": ["h_in.id"]})]),
        event("COMPLETE", "h_produce", "h2", 1, [], [dataset("h_in", ID)]),
    ]
    edges = {"h_produce > h_in", "h_in > h", "h > h_out"}
    return Scenario(events, {"h": "COMPLETED", "h_produce": "COMPLETED"}, edges, {"h_in.id > h_out.id"})


def batch_fails_before_it_names_a_dataset():
    events = [
        event("COMPLETE", "i", "i1", 0, [dataset("i_in", {"id": None})], [dataset("i_out", {"id": None})]),
        event("START", "i", "i2", 1),
        event("FAIL", "i", "i2", 2),
    ]
    return Scenario(events, {"i": "FAILED"}, {"i_in > i", "i > i_out"}, set())


def two_writers_of_one_table():
    events = [
        event(
            "COMPLETE",
            job,
            job,
            second,
            [dataset(source, ID)],
            [dataset("j_out", ID, {"id": [f"{source}.id"]})],
        )
        for second, (job, source) in enumerate([("j1", "j_left"), ("j2", "j_right")])
    ]
    edges = {"j_left > j1", "j1 > j_out", "j_right > j2", "j2 > j_out"}
    columns = {"j_left.id > j_out.id", "j_right.id > j_out.id"}
    return Scenario(events, {"j1": "COMPLETED", "j2": "COMPLETED"}, edges, columns)


def quality_reported_between_heartbeats():
    alias = {"identifiers": [{"namespace": "http://catalog:8181", "name": "shop.k", "type": "TABLE"}]}
    output = dataset("k/out", ID, {"id": ["k_in.id"]}, symlinks=alias)
    quality = {"dataQualityAssertions": {"assertions": [{"assertion": "exact", "success": False}]}}
    events = [
        stream("START", "k", "k1", 0, [dataset("k_in", ID)], [output]),
        {"eventTime": at(1), "dataset": {"namespace": KAFKA, "name": "k/out", "facets": quality}},
        stream("RUNNING", "k", "k1", 2),
    ]
    return Scenario(events, {"k": "RUNNING"}, {"k_in > k", "k > k/out"}, {"k_in.id > k/out.id"})


def damaging_event_in_between():
    events = [
        stream("START", "l", "l1", 0, [dataset("l_in", ID)], [dataset("l_out", namespace="")]),
        stream("RUNNING", "l", "l1", 1, [dataset("l_in", ID)], [dataset("l_out", ID)]),
    ]
    return Scenario(events, {"l": "RUNNING"}, {"l_in > l", "l > l_out"}, set())


SCENARIOS = {
    build.__name__: build()
    for build in (
        restarted_without_datasets,
        swapped_for_a_variant_and_back,
        listener_before_job,
        job_before_listener,
        schema_long_after_listener,
        several_emitters_name_one_topic,
        parent_and_children,
        column_edge_before_its_input_is_described,
        batch_fails_before_it_names_a_dataset,
        two_writers_of_one_table,
        quality_reported_between_heartbeats,
        damaging_event_in_between,
    )
}


def outline(graph, jobs):
    """The part of a graph that belongs to these jobs, in a scenario's notation."""
    states = {job.name: job.state for job in graph.jobs if job.name in jobs}
    edges = {
        " > ".join((edge.dataset.name, edge.job.name)[:: 1 if edge.direction == "input" else -1])
        for edge in graph.edges
        if edge.job.name in jobs
    }
    columns = {
        f"{edge.source.name}.{edge.source.field} > {edge.target.name}.{edge.target.field}"
        for edge in graph.column_edges
        if edge.job.name in jobs
    }
    return states, edges, columns
