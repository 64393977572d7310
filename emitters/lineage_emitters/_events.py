"""This module builds run events with the official client, and sends them without ever failing the job."""

import logging
import os
import traceback
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

from openlineage.client import OpenLineageClient
from openlineage.client.event_v2 import InputDataset, Job, OutputDataset, Run, RunEvent, RunState
from openlineage.client.facet_v2 import (
    column_lineage_dataset,
    error_message_run,
    job_type_job,
    ownership_job,
    schema_dataset,
    sql_job,
    symlinks_dataset,
)

from lineage_emitters import _unsent
from lineage_emitters.datasets import Dataset, Output, Source, Use

PRODUCER = "urn:lineage-lab:emitters"
log = logging.getLogger("lineage_emitters")


@dataclass(frozen=True)
class Reporter:
    """A reporter sends the events of one run. The transport comes from OpenLineage's own settings."""

    job_name: str
    run_id: str
    processing_type: str
    integration: str
    owner: str | None = None
    namespace: str | None = None
    run_facets: Mapping[str, Any] = field(default_factory=dict)
    sql: str | None = None

    def send(
        self,
        state: RunState,
        inputs: Iterable[InputDataset] = (),
        outputs: Iterable[OutputDataset] = (),
        **run_facets: Any,
    ) -> None:
        event = RunEvent(
            eventType=state,
            eventTime=datetime.now(UTC).isoformat(),
            run=Run(runId=self.run_id, facets={**self.run_facets, **run_facets}),
            job=self._job(),
            inputs=list(inputs),
            outputs=list(outputs),
            producer=PRODUCER,
        )
        # Behind events that are waiting already, so that their order holds.
        if _unsent.are_waiting() and _unsent.keep(event):
            return
        try:
            client = OpenLineageClient()
            client.emit(event)
            client.close(timeout=30)  # An asynchronous transport has not sent anything until now.
        except Exception as error:  # noqa: BLE001 - transports raise anything, and the data matters more
            fate = "is kept for the next `lab up`" if _unsent.keep(event) else "was not sent"
            log.warning("Lineage event %s of %s %s: %s", state.value, self.job_name, fate, error)

    def _job(self) -> Job:
        facets: dict[str, Any] = {
            "jobType": job_type_job.JobTypeJobFacet(
                processingType=self.processing_type,
                integration=self.integration,
                jobType="JOB",
                producer=PRODUCER,
            )
        }
        if self.owner:
            owners = [ownership_job.Owner(name=self.owner)]
            facets["ownership"] = ownership_job.OwnershipJobFacet(owners=owners, producer=PRODUCER)
        if self.sql:
            facets["sql"] = sql_job.SQLJobFacet(query=self.sql, dialect="flink", producer=PRODUCER)
        namespace = self.namespace or os.environ.get("OPENLINEAGE_NAMESPACE") or "default"
        return Job(namespace=namespace, name=self.job_name, facets=facets)


def error_facet(message: str) -> error_message_run.ErrorMessageRunFacet:
    """Describe the exception that is being handled."""
    return error_message_run.ErrorMessageRunFacet(
        message=message, programmingLanguage="python", stackTrace=traceback.format_exc(), producer=PRODUCER
    )


def as_input(dataset: Dataset, **input_facets: Any) -> InputDataset:
    return InputDataset(dataset.namespace, dataset.name, facets=_facets(dataset), inputFacets=input_facets)


def as_output(output: Output, **output_facets: Any) -> OutputDataset:
    dataset = output.dataset
    facets = _facets(dataset)
    if output.columns or output.rows:
        facets["columnLineage"] = column_lineage_dataset.ColumnLineageDatasetFacet(
            fields={
                name: column_lineage_dataset.Fields(inputFields=_input_fields(sources))
                for name, sources in output.columns.items()
            },
            dataset=_input_fields(output.rows),
            producer=PRODUCER,
        )
    return OutputDataset(dataset.namespace, dataset.name, facets=facets, outputFacets=output_facets)


def _facets(dataset: Dataset) -> dict[str, Any]:
    facets: dict[str, Any] = {}
    if dataset.fields:
        fields = [schema_dataset.SchemaDatasetFacetFields(name=n, type=t) for n, t in dataset.fields.items()]
        facets["schema"] = schema_dataset.SchemaDatasetFacet(fields=fields, producer=PRODUCER)
    if dataset.aliases:
        names = [symlinks_dataset.Identifier(space, name, "TABLE") for space, name in dataset.aliases]
        facets["symlinks"] = symlinks_dataset.SymlinksDatasetFacet(identifiers=names, producer=PRODUCER)
    return facets


def _input_fields(sources: Iterable[Source]) -> list[column_lineage_dataset.InputField]:
    uses: dict[tuple[str, str, str], set[Use]] = {}
    for source in sources:
        uses.setdefault((source.namespace, source.name, source.field), set()).add(source.use)
    return [
        column_lineage_dataset.InputField(
            *column,
            transformations=[
                column_lineage_dataset.Transformation(type=kind, subtype=subtype, masking=masking)
                for kind, subtype, masking in sorted(use.value for use in uses[column])
            ],
        )
        for column in sorted(uses)
    ]
