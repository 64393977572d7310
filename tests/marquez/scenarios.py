"""Orders of events that a Marquez fed directly gets wrong, each with the graph that it must end in.

Their names differ, so that they can share one Marquez.
"""

from dataclasses import dataclass
from functools import partial

from lab.lineage.model.graph import Column
from lab.lineage.model.index import Index
from lab.lineage.questions.privacy import exposures
from tests.journal.events import KAFKA, STREAMING, at, dataset, event, job_event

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


def merge_that_repeats_its_lineage_on_what_it_reads():
    merged = dataset("m_totals", ID, {"id": ["m_late.id"]})
    events = [
        event(
            "COMPLETE",
            "m_load",
            "m1",
            0,
            [dataset("m_day", ID)],
            [dataset("m_totals", ID, {"id": ["m_day.id"]})],
        ),
        event("START", "m_merge", "m2", 1, [dataset("m_late", ID), merged], [merged]),
        event("COMPLETE", "m_merge", "m2", 2, [dataset("m_late", ID), merged], [merged]),
    ]
    edges = {
        "m_day > m_load",
        "m_load > m_totals",
        "m_late > m_merge",
        "m_totals > m_merge",
        "m_merge > m_totals",
    }
    columns = {"m_day.id > m_totals.id", "m_late.id > m_totals.id"}
    return Scenario(events, {"m_load": "COMPLETED", "m_merge": "COMPLETED"}, edges, columns)


def _declared(name):
    """The official Python client sends these empty facets."""
    source = dataset(f"{name}_in", ID_PRICE) | {"inputFacets": {}}
    target = dataset(f"{name}_out", ID_PRICE, {"price": [f"{name}_in.price"], "id": []}) | {
        "outputFacets": {}
    }
    edges = {f"{name}_in > {name}", f"{name} > {name}_out"}
    return job_event(name, 0, [source], [target]), edges, {f"{name}_in.price > {name}_out.price"}


def job_event_with_columns():
    declared, edges, columns = _declared("n")
    return Scenario([declared], {"n": "UNKNOWN"}, edges, columns)


def job_event_and_then_runs_without_datasets():
    declared, edges, columns = _declared("o")
    events = [declared, event("START", "o", "o1", 1), event("COMPLETE", "o", "o1", 2)]
    return Scenario(events, {"o": "COMPLETED"}, edges, columns)


def times_and_types_that_marquez_cannot_read():
    events = [
        event("START", "p", "p1", 0, [dataset("p_in", ID)])
        | {"eventTime": "2025-01-01T09:00:00+09:00[Asia/Tokyo]"},
        event("failed", "p", "p1", 0, [], [dataset("p_out", ID)]) | {"eventTime": 1_735_689_601_000},
    ]
    return Scenario(events, {"p": "FAILED"}, {"p_in > p", "p > p_out"}, set())


def failed_run_adds_to_the_last_completed_one():
    events = [
        event("COMPLETE", "q", "q1", 0, [dataset("q_in", ID)], [dataset("q_out", ID, {"id": ["q_in.id"]})]),
        event("FAIL", "q", "q2", 1, [dataset("q_new", ID)], [dataset("q_out", ID, {"id": ["q_new.id"]})]),
    ]
    edges = {"q_in > q", "q_new > q", "q > q_out"}
    return Scenario(events, {"q": "FAILED"}, edges, {"q_in.id > q_out.id", "q_new.id > q_out.id"})


def stream_of_complete_snapshots():
    kind = STREAMING["jobType"] | {"emissionPattern": {"eventContentMode": "COMPLETE_SNAPSHOT"}}
    events = [
        stream(step, "r", "r1", second, [dataset(topic, ID)], [dataset("r_out", ID, {"id": [f"{topic}.id"]})])
        | {"job": {"namespace": "lab", "name": "r", "facets": {"jobType": kind}}}
        for second, (step, topic) in enumerate(
            [("START", "r_may"), ("RUNNING", "r_june"), ("RUNNING", "r_june")]
        )
    ]
    return Scenario(events, {"r": "RUNNING"}, {"r_june > r", "r > r_out"}, {"r_june.id > r_out.id"})


def renamed_and_dropped():
    previous = {"namespace": KAFKA, "name": "s_draft"}
    final = dataset(
        "s_final", ID, lifecycleStateChange={"lifecycleStateChange": "RENAME", "previousIdentifier": previous}
    )
    events = [
        event(
            "COMPLETE",
            "s_build",
            "s1",
            0,
            [dataset("s_in", ID)],
            [dataset("s_draft", ID, {"id": ["s_in.id"]})],
        ),
        event("COMPLETE", "s_swap", "s2", 1, [], [final]),
        event(
            "COMPLETE",
            "s_tidy",
            "s3",
            2,
            [],
            [dataset("s_in", lifecycleStateChange={"lifecycleStateChange": "DROP"})],
        ),
    ]
    states = dict.fromkeys(("s_build", "s_swap", "s_tidy"), "COMPLETED")
    edges = {"s_in > s_build", "s_build > s_draft", "s_swap > s_final", "s_tidy > s_in"}
    return Scenario(events, states, edges, {"s_in.id > s_draft.id", "s_draft.id > s_final.id"})


def view_that_no_job_reads():
    events = [
        event("COMPLETE", "t", "t1", 0, [], [dataset("t_table", ID)]),
        {"eventTime": at(1), "dataset": dataset("t_view", ID, {"id": ["t_table.id"]})},
    ]
    states = {"t": "COMPLETED", "t_view (view)": "UNKNOWN"}
    return Scenario(events, states, {"t > t_table"}, {"t_table.id > t_view.id"})


def columns_in_quotes_and_another_case():
    output = dataset("u_out", ID_PRICE, {"ID": ['u_in."id"', "u_in.PRICE"], "price": []})
    events = [event("COMPLETE", "u", "u1", 0, [dataset("u_in", ID_PRICE)], [output])]
    columns = {"u_in.id > u_out.id", "u_in.price > u_out.id"}
    return Scenario(events, {"u": "COMPLETED"}, {"u_in > u", "u > u_out"}, columns)


def explicit_lineage_of_a_job():
    def entry(name, **more):
        return {"namespace": KAFKA, "name": name, "type": "DATASET", **more}

    fields = {"id": {"inputs": [entry("v_a", field="id")]}}
    entries = [entry("v_x", inputs=[entry("v_a")], fields=fields), entry("v_y", inputs=[entry("v_b")])]
    ends = [[dataset(name, ID) for name in side] for side in (("v_a", "v_b"), ("v_x", "v_y"))]
    job = {"namespace": "lab", "name": "v", "facets": {"lineage": {"entries": entries}}}
    events = [event("COMPLETE", "v", "v1", 0, *ends) | {"job": job}]
    return Scenario(
        events, {"v": "COMPLETED"}, {"v_a > v", "v_b > v", "v > v_x", "v > v_y"}, {"v_a.id > v_x.id"}
    )


def two_job_events_with_the_same_datasets():
    def declared(job, column):
        output = dataset("w_out", ID_PRICE, {"id": [f"w_in.{column}"], "price": []})
        return job_event(job, len(column), [dataset("w_in", ID_PRICE)], [output])

    edges = {"w_in > w1", "w1 > w_out", "w_in > w2", "w2 > w_out"}
    columns = {"w_in.id > w_out.id", "w_in.price > w_out.id"}
    return Scenario(
        [declared("w1", "id"), declared("w2", "price")], {"w1": "UNKNOWN", "w2": "UNKNOWN"}, edges, columns
    )


def failed_run_of_a_table_that_has_two_names():
    alias = {"identifiers": [{"namespace": "http://catalog:8181", "name": "shop.y", "type": "TABLE"}]}
    by_alias = dataset("shop.y", ID, namespace="http://catalog:8181")
    ends = [dataset("y_in", ID)], [dataset("y/table", ID, {"id": ["y_in.id"]}, symlinks=alias)]
    events = [
        event("START", "y", "y1", 0, *ends),
        event("FAIL", "y", "y1", 1),
        event("COMPLETE", "y_read", "y2", 2, [by_alias], []),
    ]
    edges = {"y_in > y", "y > y/table", "y/table > y_read"}
    return Scenario(events, {"y": "FAILED", "y_read": "COMPLETED"}, edges, {"y_in.id > y/table.id"})


def writer_whose_version_lies_deep(later_writes=3):
    """Marquez tells a job's last ten runs, and none of these has written."""

    def write(job, run, second):
        source = f"{job}_in"
        return event(
            "COMPLETE",
            job,
            run,
            second,
            [dataset(source, ID)],
            [dataset("x_out", ID, {"id": [f"{source}.id"]})],
        )

    events = [
        write("x_rare", "x0", 0),
        *(event("FAIL", "x_rare", f"x1 {number}", 1 + number) for number in range(10)),
        *(write("x_busy", f"x2 {number}", 20 + number) for number in range(later_writes)),
    ]
    edges = {"x_rare_in > x_rare", "x_rare > x_out", "x_busy_in > x_busy", "x_busy > x_out"}
    columns = {"x_rare_in.id > x_out.id", "x_busy_in.id > x_out.id"}
    return Scenario(events, {"x_rare": "FAILED", "x_busy": "COMPLETED"}, edges, columns)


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
        merge_that_repeats_its_lineage_on_what_it_reads,
        job_event_with_columns,
        job_event_and_then_runs_without_datasets,
        times_and_types_that_marquez_cannot_read,
        failed_run_adds_to_the_last_completed_one,
        stream_of_complete_snapshots,
        renamed_and_dropped,
        view_that_no_job_reads,
        columns_in_quotes_and_another_case,
        explicit_lineage_of_a_job,
        two_job_events_with_the_same_datasets,
        failed_run_of_a_table_that_has_two_names,
        writer_whose_version_lies_deep,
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


def reach(graph):
    """Pairs of a column and a place in which `private` would look for its values."""
    index = Index(graph)
    columns = [
        Column(each.namespace, each.name, field)
        for each in graph.datasets
        for field in index.columns(each.id)
    ]
    return {
        (column, visit.step.place.dataset if visit.step.place else visit.step.job)
        for column in columns
        for visit in exposures(index, column, lambda job, end: False)
    }
