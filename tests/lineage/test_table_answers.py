"""Answers about tables agree with those about their columns, and a parent answers for its children."""

from lab.lineage.model.nodes import find_node
from lab.lineage.questions.walk import Walk
from tests.lineage.making import COPY, dataset, event, lineage, name, source

TEXT = {"x": "string"}


def copy(origin, fields=TEXT):
    return dataset(f"{origin}2", fields, columns={"x": [source(f"{origin}.x", COPY)]})


def reached(events, start, *, downstream=True):
    index = lineage(events).index
    walk = Walk(index, find_node(index, start), downstream=downstream)
    return {place.name: walk.effects[place] for place in walk.places}


def test_two_copies_in_one_job_do_not_cross_but_the_edges_stay_as_stated():
    events = [event("bulk", inputs=["a", "b"], outputs=[copy("a"), copy("b")])]
    assert reached(events, "a") == {"a2": "direct"}
    assert reached(events, "b2", downstream=False) == {"b": "direct"}
    assert len(lineage(events).graph.edges) == 4


def test_they_may_cross_where_the_column_lineage_is_incomplete():
    wider = copy("b", TEXT | {"y": "string"})
    assert reached([event("bulk", inputs=["a", "b"], outputs=[copy("a"), wider])], "a") == {
        "a2": "direct",
        "b2": "unknown",
    }
    unnamed = [event("bulk", inputs=["a", "b", "c"], outputs=[copy("a"), copy("b")])]
    assert reached(unnamed, "c") == {"a2": "unknown", "b2": "unknown"}


def test_without_column_lineage_only_a_single_input_or_output_is_certain():
    assert reached([event("j", inputs=["a", "b"], outputs=["c"])], "a") == {"c": "direct"}
    assert reached([event("j", inputs=["a", "b"], outputs=["c", "d"])], "a") == dict.fromkeys("cd", "unknown")


def test_an_output_of_constants_depends_on_the_rows_that_were_read():
    audit = dataset("audit", {"rows": "long"}, columns={"rows": []})
    assert reached([event("j", inputs=["a"], outputs=[copy("a"), audit])], "a") == {
        "a2": "direct",
        "audit": "indirect",
    }


def test_a_table_reaches_what_only_its_column_edges_name():
    events = [event("one", outputs=[copy("a")]), event("two", outputs=[copy("a2")])]
    assert reached(events, "a") == {"a2": "direct", "a22": "direct"}
    assert reached(events, "two", downstream=False) == {"a2": "direct", "a": "direct"}


def test_a_lineage_facet_keeps_its_pairs_apart_with_no_column_lineage():
    def bulk(*pairs):
        job = event("bulk", inputs=["a", "b"], outputs=["c", "d"])
        entries = [
            {**name(target), "type": "DATASET", "inputs": [{**name(origin), "type": "DATASET"}]}
            for origin, target in pairs
        ]
        job["job"]["facets"]["lineage"] = {"entries": entries}
        return [job]

    assert reached(bulk("ac", "bd"), "a") == {"c": "direct"}
    assert reached(bulk("ac"), "b") == {"d": "unknown"}


def test_a_parent_leads_where_its_children_and_theirs_lead():
    def child(job, parent, **datasets):
        made = event(job, parent=f"{parent}-0", **datasets)
        made["run"]["facets"]["parent"]["job"] = name(f"lab::{parent}")
        return made

    events = [
        child("task", "dag"),
        child("query", "task", inputs=["a"], outputs=["b"]),
        event("elsewhere", inputs=["b"], outputs=["c"]),
    ]
    assert reached(events, "dag") == {"b": "direct", "c": "direct"}
    assert reached(events, "dag", downstream=False) == {"a": "direct"}
