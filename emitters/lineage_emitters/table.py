"""This module derives the lineage of a PyFlink Table API or SQL job from the plan that runs."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from lineage_emitters._plan.model import UnsupportedPlan
from lineage_emitters._plan.submitting import submit_plan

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
    return submit_plan(
        statements._t_env,
        statements.compile_plan(),
        job_name,
        owner=owner,
        json_fields=json_fields,
        names=names,
        strict=strict,
        wait=wait,
    )
