"""Send the events of dbt's OpenLineage integration, below one run that has the pipeline's name."""

import os
from typing import Any

from openlineage.client import OpenLineageClient
from openlineage.client.event_v2 import RunState
from openlineage.client.facet_v2 import error_message_run
from openlineage.common.provider.dbt import DbtLocalArtifactProcessor, ParentRunMetadata
from openlineage.common.provider.dbt.utils import PRODUCER
from openlineage.dbt import dbt_run_event

from lineage_emitters._dbt.artifacts import Artifacts, Document, mend, message_of


class _Processor(DbtLocalArtifactProcessor):  # type: ignore[misc]
    """This takes its artifacts from memory, where they can be mended."""

    metadata: tuple[Document, Document, Document, Document]

    def get_dbt_metadata(self) -> tuple[Document, Document, Document, Document]:
        return self.metadata


class Reporter:
    def __init__(self, job: dict[str, Any]) -> None:
        self._job, self._namespace = job, os.environ["OPENLINEAGE_NAMESPACE"]
        self._client = OpenLineageClient()

    def start(self) -> None:
        self._emit(self._event(RunState.START))

    def end(self, error: str) -> None:
        self._emit(self._event(RunState.FAIL if error else RunState.COMPLETE), error)

    def report(self, artifacts: Artifacts) -> None:
        job, namespace = self._job, self._namespace
        mend(artifacts)
        processor = _Processor(job["project"], profile_name="lab", producer=PRODUCER, job_namespace=namespace)
        profile = {"type": "postgres", **job["database"]}
        processor.metadata = (artifacts.manifest, artifacts.run_results, profile, artifacts.catalog)
        processor.dbt_run_metadata = ParentRunMetadata(
            run_id=job["run"], job_name=job["name"], job_namespace=namespace
        )
        results = {each["unique_id"]: each for each in artifacts.run_results["results"]}
        for event in processor.parse().events():
            # The integration says that a model has failed, but not why.
            node = event.job.facets["dbt_node"]
            result = results.get(node.unique_id) if event.eventType == RunState.FAIL else None
            has_failed = result and result["status"] != "success"
            self._emit(
                event, f"{node.original_file_path}: {message_of(result)}" if result and has_failed else ""
            )

    def _event(self, state: RunState) -> Any:
        return dbt_run_event(state, self._job["name"], self._namespace, self._job["run"])

    def _emit(self, event: Any, error: str = "") -> None:
        if error:
            # A run's events share its facets.
            facets = {
                **event.run.facets,
                "errorMessage": error_message_run.ErrorMessageRunFacet(error, "SQL"),
            }
            event.run = type(event.run)(event.run.runId, facets)
        self._client.emit(event)
