"""This module derives the lineage of a PyFlink Table API or SQL job from the plan that runs."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from openlineage.client.event_v2 import RunState

from lineage_emitters._events import as_input, as_output, error_facet
from lineage_emitters._flink_run import flink_reporter
from lineage_emitters._plan.lineage import derive
from lineage_emitters._plan.model import UnsupportedPlan
from lineage_emitters._plan.reader import read_plan

if TYPE_CHECKING:
    from pyflink.table import StatementSet, TableResult

__all__ = ["UnsupportedPlan", "execute_with_lineage"]


def execute_with_lineage(
    statements: "StatementSet",
    job_name: str,
    *,
    owner: str | None = None,
    json_fields: Mapping[str, Mapping[str, str]] | None = None,
    names: Mapping[str, tuple[str, str]] | None = None,
    strict: bool = False,
    wait: bool = False,
) -> "TableResult":
    """Submit the statements as one job, and send START with its tables and column lineage.

    json_fields: for a `table.column` that holds a JSON object, the object's fields and their types.
    names: for a table, the (namespace, name) to report in place of the one that its connector implies.
    strict: where lineage cannot be derived, raise UnsupportedPlan and submit nothing. The default is to
        warn, and report the tables without column lineage.
    wait: wait until the job ends, and send COMPLETE, FAIL or ABORT. For jobs that have no listener.
    """
    t_env = statements._t_env
    config = t_env.get_config()
    config.set("pipeline.name", job_name)
    compiled = statements.compile_plan()
    lineage = derive(read_plan(t_env, compiled), json_fields or {}, names or {}, strict=strict)
    inputs = [as_input(dataset) for dataset in lineage.inputs]
    outputs = [as_output(output) for output in lineage.outputs]

    result = compiled.execute()
    job = result.get_job_client()
    reporter = flink_reporter(lambda key: config.get(key, None), str(job.get_job_id()), job_name, owner)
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
