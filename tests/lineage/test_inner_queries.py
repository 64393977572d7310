import pytest

from lab.lineage.model.fold import fold
from lab.lineage.model.index import Index
from tests.lineage.making import HASH, dataset, event, source

SAVE = "app.execute_save_into_data_source_command.public_contacts"
CONTACTS = dataset("contacts", {"hash": "string"}, columns={"hash": [source("people.email", HASH)]})


def action(job, start, end, inputs=("people",), outputs=(), parent="app", integration="SPARK"):
    events = [
        event(job, kind, time, inputs, outputs, run=f"{job}-{start}", parent=parent)
        for kind, time in (("START", start), ("COMPLETE", end))
    ]
    for each in events:
        each["job"]["facets"]["jobType"]["integration"] = integration
    return events


def silent_jobs(events):
    index = Index(fold(events))
    return {job.name for job in index.jobs if index.lineage(job).gaps()}


def test_the_query_inside_a_save_is_no_unknown_hop_and_keeps_its_edge():
    events = action(SAVE, 0, 9, outputs=[CONTACTS]) + action("app.query", 1, 8)
    assert silent_jobs(events) == set()
    assert [edge.dataset.name for edge in fold(events).edges if edge.job.name == "app.query"] == ["people"]


@pytest.mark.parametrize(
    "query",
    [
        action("app.query", 10, 11),
        action("app.query", 1, 11),
        action("app.query", 1, 8, inputs=["people", "secrets"]),
        action("app.query", 1, 8, parent="another"),
        action("app.query", 1, 8, integration="FLINK"),
        action("app.query", 1, 8) + action("app.collect", 2, 3),
        action("app.query", 1, 8) + action("app.query", 10, 11),
    ],
    ids=["after", "outlasts", "reads more", "other parent", "not spark", "one of two", "and once outside"],
)
def test_any_other_job_without_an_output_stays_unknown(query):
    assert "app.query" in silent_jobs(action(SAVE, 0, 9, outputs=[CONTACTS]) + query)


def test_another_kind_of_write_has_no_inner_query():
    events = action("app.append_data.contacts", 0, 9, outputs=[CONTACTS]) + action("app.query", 1, 8)
    assert silent_jobs(events) == {"app.query"}
