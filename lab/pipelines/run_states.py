"""Keep lineage true about runs that ended without saying so."""

import contextlib

from lab.core.waiting import DeadlineError, NotYet, wait_for
from lab.journal.client import JournalClient
from lab.journal.own_events import run_closed
from lab.journal.status import RunSummary
from lab.lineage.model.graph import RunState
from lab.pipelines.context import Run


def reported_runs(journal: JournalClient, pipeline: str, run: Run) -> list[RunSummary]:
    """What the journal holds of this run of the lab's: for Spark, the application's run and its actions'."""
    if run.engine == "command":
        # A command picks its own run id.
        return [each for each in journal.runs() if each.job.name == pipeline]
    return [each for each in journal.runs() if run.id in (each.run_id, each.parent_run_id, each.flink_job_id)]


def close_open_runs(
    journal_url: str,
    pipeline: str,
    run: Run,
    state: RunState,
    *,
    reason: str,
    error: str | None = None,
    patience_s: float = 0,
) -> None:
    """Give the job's own emitter `patience_s` to end its runs, then end them for it."""
    journal = JournalClient(journal_url)

    def open_runs() -> list[RunSummary]:
        return [each for each in reported_runs(journal, pipeline, run) if each.state == "RUNNING"]

    def all_closed() -> None:
        if open_runs():
            raise NotYet

    with contextlib.suppress(DeadlineError):
        return wait_for("the job's final event", all_closed, timeout_s=patience_s)
    for each in open_runs():
        journal.post(run_closed(each.job, each.run_id, state, reason=reason, error=error))
