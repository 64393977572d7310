"""This module submits a compiled plan, and reports its lineage."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from openlineage.client.event_v2 import RunState

from lineage_emitters._events import as_input, as_output, error_facet
from lineage_emitters._flink_run import flink_reporter
from lineage_emitters._plan.lineage import derive
from lineage_emitters._plan.reader import read_plan


def submit_plan(
    t_env: Any,
    compiled: Any,
    job_name: str,
    *,
    owner: str | None = None,
    json_fields: Mapping[str, Mapping[str, str]] | None = None,
    names: Mapping[str, tuple[str, str]] | None = None,
    strict: bool = False,
    wait: bool = False,
    sql: str | None = None,
) -> Any:
    config = t_env.get_config()
    config.set("pipeline.name", job_name)
    lineage = derive(read_plan(t_env, compiled), json_fields or {}, names or {}, strict=strict)
    inputs = [as_input(dataset) for dataset in lineage.inputs]
    outputs = [as_output(output) for output in lineage.outputs]

    result = compiled.execute()
    job = result.get_job_client()
    reporter = flink_reporter(lambda key: config.get(key, None), str(job.get_job_id()), job_name, owner)
    reporter = replace(reporter, sql=sql)
    reporter.send(RunState.START, inputs, outputs)
    if wait:
        try:
            job.get_job_execution_result().result()
        except Exception as error:
            cause = _root_cause(error)
            if "JobCancellationException" in cause:
                reporter.send(RunState.ABORT, inputs, outputs)
            else:
                reporter.send(RunState.FAIL, inputs, outputs, errorMessage=error_facet(cause))
            raise
        reporter.send(RunState.COMPLETE, inputs, outputs)
    return result


def _root_cause(error: Any) -> str:
    """Find the innermost cause in the Java stack trace that PyFlink's errors print as."""
    return str(error).rpartition("Caused by: ")[2].partition("\n\tat ")[0].strip()
