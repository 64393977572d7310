"""Make the orchestrator's own events. The official client is imported late, since it is slow to load."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

from lab import __version__
from lab.core.checks import Check
from lab.journal.documents import Document
from lab.journal.memory import FINAL_STATES
from lab.lineage.model.graph import Dataset, Name, RunState

PRODUCER = f"urn:lineage-lab:orchestrator:{__version__}"
OWN_FACET = "lineageLab_orchestrator"


def run_started(job: Name, run_id: str, *, integration: str) -> Document:
    """Report the start of a streaming job whose own emitter has nothing to say yet."""
    from openlineage.client.facet_v2 import job_type_job

    job_type = job_type_job.JobTypeJobFacet(
        processingType="STREAMING", integration=integration, jobType="JOB", producer=PRODUCER
    )
    return _run_event("START", job, run_id, "The engine has started the job.", {"jobType": job_type}, {})


def run_closed(job: Name, run_id: str, state: RunState, *, reason: str, error: str | None = None) -> Document:
    """Report the end of a run that did not do so. The journal adds the run's datasets and job type."""
    from openlineage.client.facet_v2 import error_message_run

    event_types = {state: event_type for event_type, state in FINAL_STATES.items()}
    if state not in event_types:
        raise ValueError(f"{state} does not end a run")
    run_facets = {}
    if error:
        # The facet requires a language, and an engine's error text does not tell which it is.
        run_facets["errorMessage"] = error_message_run.ErrorMessageRunFacet(
            message=error.replace("\0", ""), programmingLanguage="unknown", producer=PRODUCER
        )
    return _run_event(event_types[state], job, run_id, reason, {}, run_facets)


def quality_report(dataset: Dataset, results: Sequence[Check], row_count: int | None) -> Document:
    """Report checks in a dataset event, which adds no job and no edge. It must go through the journal.

    Marquez replaces a dataset's fields and column lineage with a dataset event's, and the journal
    puts the known ones back in.
    """
    from openlineage.client.event_v2 import DatasetEvent, StaticDataset
    from openlineage.client.facet_v2 import data_quality_assertions_dataset as assertions
    from openlineage.client.facet_v2 import data_quality_metrics_dataset as metrics

    asserted = [
        assertions.Assertion(assertion=check.name, success=check.status == "passed", description=check.detail)
        for check in results
        if check.status != "skipped"
    ]
    facets: dict[str, Any] = {
        "dataQualityAssertions": assertions.DataQualityAssertionsDatasetFacet(
            assertions=asserted, producer=PRODUCER
        )
    }
    if row_count is not None:
        facets["dataQualityMetrics"] = metrics.DataQualityMetricsDatasetFacet(
            columnMetrics={}, rowCount=row_count, producer=PRODUCER
        )
    described = StaticDataset(namespace=dataset.namespace, name=dataset.name, facets=facets)
    return _document(DatasetEvent(eventTime=_now(), producer=PRODUCER, dataset=described))


def _run_event(
    event_type: str,
    job: Name,
    run_id: str,
    reason: str,
    job_facets: dict[str, Any],
    run_facets: dict[str, Any],
) -> Document:
    from openlineage.client import event_v2
    from openlineage.client.facet_v2 import RunFacet

    event = event_v2.RunEvent(
        eventType=event_v2.RunState(event_type),
        eventTime=_now(),
        producer=PRODUCER,
        run=event_v2.Run(runId=run_id, facets={**run_facets, OWN_FACET: RunFacet(producer=PRODUCER)}),
        job=event_v2.Job(namespace=job.namespace, name=job.name, facets=job_facets),
    )
    document = _document(event)
    document["run"]["facets"][OWN_FACET]["reason"] = reason
    return document


def _now() -> str:
    return datetime.now(UTC).isoformat()


def _document(event: object) -> Document:
    from openlineage.client.serde import Serde

    return Serde.to_dict(event)
