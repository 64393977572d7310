"""This module adds schemas and columns to a PyFlink DataStream job, whose listener reports only topics."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from openlineage.client.event_v2 import RunState

from lineage_emitters._events import as_input, as_output
from lineage_emitters._flink_run import flink_reporter
from lineage_emitters.datasets import Dataset, Output

if TYPE_CHECKING:
    from pyflink.common import JobClient
    from pyflink.datastream import StreamExecutionEnvironment


def execute_with_lineage(
    env: "StreamExecutionEnvironment",
    job_name: str,
    *,
    inputs: Sequence[Dataset],
    outputs: Sequence[Output],
    owner: str | None = None,
) -> "JobClient":
    """Submit the job as `env.execute_async` does, and add the declared lineage to the listener's run."""
    read = {(dataset.namespace, dataset.name) for dataset in inputs}
    for output in outputs:
        for sources in (output.rows, *output.columns.values()):
            if stray := [source.name for source in sources if (source.namespace, source.name) not in read]:
                raise ValueError(f"{output.dataset.name} is made from {stray[0]}: add that to `inputs`")

    job = env.execute_async(job_name)
    settings = dict(env._j_stream_execution_environment.getConfiguration().toMap())
    reporter = flink_reporter(settings.get, str(job.get_job_id()), job_name, owner)
    reporter.send(RunState.RUNNING, map(as_input, inputs), map(as_output, outputs))
    return job
