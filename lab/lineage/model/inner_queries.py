"""Spark saves over JDBC by running the rows' query as an action of its own, which names no output."""

from lab.lineage.model.records import JobRun
from lab.lineage.model.runs import Runs

_SAVE = ".execute_save_into_data_source_command"


def is_inner_query(run: JobRun, runs: Runs) -> bool:
    """Tell whether the run only read the rows of a save, whose own lineage says where they went."""
    if not _only_reads(run):
        return False
    siblings = runs.children(run.parent)
    # A save has one such query. Of two, either could be another thread's, which keeps what it reads.
    return any(
        _SAVE in save.job.name
        and save.outputs
        and _is_within(run, save)
        and not any(other is not run and _only_reads(other) and _is_within(other, save) for other in siblings)
        for save in siblings
    )


def _only_reads(run: JobRun) -> bool:
    return run.integration == "SPARK" and bool(run.inputs) and not run.outputs


def _is_within(run: JobRun, save: JobRun) -> bool:
    return save.first_s <= run.first_s and run.last_s <= save.last_s and run.inputs <= save.inputs
