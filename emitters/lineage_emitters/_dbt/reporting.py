"""Send the events of dbt's OpenLineage integration, below one run that has the pipeline's name."""

import os
from collections.abc import Mapping
from typing import Any

from openlineage.client import OpenLineageClient
from openlineage.client.event_v2 import DatasetEvent, RunState, StaticDataset
from openlineage.client.facet_v2 import error_message_run
from openlineage.common.provider.dbt import DbtLocalArtifactProcessor, ParentRunMetadata
from openlineage.common.provider.dbt.utils import PRODUCER
from openlineage.common.sql import parse
from openlineage.dbt import dbt_run_event

from lineage_emitters._dbt.artifacts import Artifacts, Document, Reading, mend, message_of, stores_failures
from lineage_emitters._dbt.columns import columns_by_table, credible_columns, misleads_parser

_ASSERTIONS = "dataQualityAssertions"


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

    def report(self, artifacts: Artifacts, readings: Mapping[str, Reading]) -> None:
        job, namespace = self._job, self._namespace
        mend(artifacts)
        processor = _Processor(job["project"], profile_name="lab", producer=PRODUCER, job_namespace=namespace)
        profile = {"type": "postgres", **job["database"]}
        processor.metadata = (artifacts.manifest, artifacts.run_results, profile, artifacts.catalog)
        processor.dbt_run_metadata = ParentRunMetadata(
            run_id=job["run"], job_name=job["name"], job_namespace=namespace
        )
        results = {each["unique_id"]: each for each in artifacts.run_results["results"]}
        known, tests_write = columns_by_table(artifacts.catalog), stores_failures(artifacts)
        for event in processor.parse().events():
            node, has_ended = event.job.facets["dbt_node"], event.eventType != RunState.START
            if event.job.facets["jobType"].jobType != "TEST":
                reading = readings.get(node.unique_id)
                if not reading or misleads_parser(reading.sql):
                    for output in event.outputs:
                        output.facets.pop("columnLineage", None)
                _keep_credible_columns(event, known, profile["dbname"])
                # The integration says that a model has failed, but not why.
                error = f"{node.original_file_path}: {message_of(results[node.unique_id])}"
                self._emit(event, error if event.eventType == RunState.FAIL else "")
            elif tests_write:
                self._emit(event)
            elif has_ended:
                self._emit_assertions(event)

    def _emit_assertions(self, event: Any) -> None:
        """Report tests without their job, which names no output and so would be an unknown hop."""
        for each in event.inputs:
            if assertions := each.facets.get(_ASSERTIONS):
                dataset = StaticDataset(each.namespace, each.name, facets={_ASSERTIONS: assertions})
                self._client.emit(DatasetEvent(eventTime=event.eventTime, producer=PRODUCER, dataset=dataset))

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


def _keep_credible_columns(event: Any, known: dict[str, set[str]], database: str) -> None:
    for output in event.outputs:
        if not (lineage := output.facets.get("columnLineage")):
            continue
        edges = {}
        for name, field in lineage.fields.items():
            # A table that the SQL names by itself, without `ref` or `source`, lacks its database.
            for each in (each for each in field.inputFields if each.name.count(".") == 1):
                each.name = f"{database}.{each.name}"
            edges[name] = [(each.name, each.field) for each in field.inputFields]
        sql = event.job.facets["sql"].query
        credible, partial = credible_columns(sql, output.name, edges, known), _partly_traced(sql)
        lineage.fields = {name: lineage.fields[name] for name in credible if name not in partial}


def _partly_traced(sql: str) -> set[str]:
    """Name the columns with a source whose table the parser has not found. The integration drops that one."""
    parsed = parse(sql)
    columns = parsed.column_lineage if parsed else ()
    return {each.descendant.name for each in columns if not all(source.origin for source in each.lineage)}
