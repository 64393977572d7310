import pytest

from lab.core.checks import Check
from lab.journal.own_events import OWN_FACET, quality_report, run_closed, run_started
from lab.lineage.model.fold import fold
from lab.lineage.model.graph import Dataset, Name
from lab.lineage.readers.marquez_notes import without_notes
from tests.journal.events import KAFKA, dataset, event, outcomes, repaired, run_id

JOB = Name("lab", "job")
WRITTEN = dataset("out", {"id": "string"}, {"id": ["in.id"]})
START = event("START", "job", "1", 0, [dataset("in")], [WRITTEN], streaming=True)


def test_a_started_run_is_streaming_and_marked():
    started = run_started(JOB, run_id("1"), integration="KAFKA_CONNECT")
    assert [(job.id, job.state) for job in fold([started]).jobs] == [(JOB, "RUNNING")]
    assert started["job"]["facets"]["jobType"]["processingType"] == "STREAMING"
    assert started["run"]["facets"][OWN_FACET].keys() == {"_producer", "_schemaURL", "reason"}


@pytest.mark.parametrize("state", ["COMPLETED", "FAILED", "ABORTED"])
def test_a_closed_run_keeps_its_edges(state):
    closed = run_closed(JOB, run_id("1"), state, reason="The engine has lost it.", error="Boom\0")
    graph = fold(repaired([START, closed]))
    assert ([job.state for job in graph.jobs], graph.edges) == ([state], fold([START]).edges)
    assert closed["run"]["facets"][OWN_FACET]["reason"] == "The engine has lost it."
    assert closed["run"]["facets"]["errorMessage"]["message"] == "Boom"


def test_only_a_final_state_closes_a_run():
    with pytest.raises(ValueError, match="RUNNING"):
        run_closed(JOB, run_id("1"), "RUNNING", reason="")


def test_a_quality_report_adds_nothing_to_the_graph_and_takes_nothing_from_marquez():
    checks = [
        Check("exact", "failed", "1 is missing"),
        Check("whole", "passed", ""),
        Check("x", "skipped", ""),
    ]
    report = quality_report(Dataset(KAFKA, "out"), checks, 0)
    assert fold(repaired([START, report])) == fold([START])
    (request,) = outcomes([START, report])[1].requests
    facets = request["dataset"]["facets"]
    assert without_notes(facets).keys() == {
        "schema",
        "columnLineage",
        "dataQualityAssertions",
        "dataQualityMetrics",
    }
    assertions = facets["dataQualityAssertions"]["assertions"]
    assert [(each["assertion"], each["success"]) for each in assertions] == [
        ("exact", False),
        ("whole", True),
    ]
    assert facets["dataQualityMetrics"]["rowCount"] == 0
    assert facets["dataQualityMetrics"]["columnMetrics"] == {}
