"""This module reports the lineage of a plain Python job.

with reported_run("produce-orders", owner="team:checkout") as run:
    topic = kafka_topic(servers, "orders", {"order_id": "string"})
    run.writes(topic)  # Declared first, so that a failed run has its edge too.
    run.writes(topic, rows=send_orders())
"""

from collections.abc import Iterator
from contextlib import contextmanager

from openlineage.client.event_v2 import InputDataset, OutputDataset, RunState
from openlineage.client.facet_v2 import (
    input_statistics_input_dataset,
    output_statistics_output_dataset,
)
from openlineage.client.uuid import generate_new_uuid

from lineage_emitters._events import PRODUCER, Reporter, as_input, as_output, error_facet
from lineage_emitters.datasets import Dataset, Output


class BatchRun:
    """A run collects what the job declares. Declaring a dataset again replaces what was said about it."""

    def __init__(self) -> None:
        self._inputs: dict[tuple[str, str], InputDataset] = {}
        self._outputs: dict[tuple[str, str], OutputDataset] = {}

    def reads(self, dataset: Dataset, *, rows: int | None = None) -> None:
        count = input_statistics_input_dataset.InputStatisticsInputDatasetFacet
        facets = {} if rows is None else {"inputStatistics": count(rowCount=rows, producer=PRODUCER)}
        self._inputs[dataset.namespace, dataset.name] = as_input(dataset, **facets)

    def writes(self, dataset: Dataset | Output, *, rows: int | None = None) -> None:
        output = dataset if isinstance(dataset, Output) else Output(dataset)
        count = output_statistics_output_dataset.OutputStatisticsOutputDatasetFacet
        facets = {} if rows is None else {"outputStatistics": count(rowCount=rows, producer=PRODUCER)}
        self._outputs[output.dataset.namespace, output.dataset.name] = as_output(output, **facets)


@contextmanager
def reported_run(job_name: str, *, owner: str | None = None) -> Iterator[BatchRun]:
    """Send START, then COMPLETE, FAIL or (on Ctrl-C) ABORT with the datasets declared by then.

    The job's own exception is raised again. An event that cannot be sent is only a warning.
    """
    reporter = Reporter(job_name, str(generate_new_uuid()), "BATCH", "PYTHON", owner)
    run = BatchRun()
    state, facets = RunState.COMPLETE, {}
    reporter.send(RunState.START)
    try:
        yield run
    except KeyboardInterrupt:
        state = RunState.ABORT
        raise
    except BaseException as error:
        if not (isinstance(error, SystemExit) and error.code in (None, 0)):
            state = RunState.FAIL
            facets["errorMessage"] = error_facet(f"{type(error).__name__}: {error}")
        raise
    finally:
        reporter.send(state, run._inputs.values(), run._outputs.values(), **facets)
