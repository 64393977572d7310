"""Match the lab's runs with those in the journal, and end there the runs that did not say so themselves."""

import contextlib
from collections.abc import Iterable
from typing import Any

from lab.core.engine import Engine
from lab.core.errors import ServiceError
from lab.core.waiting import DeadlineError, NotYet, wait_for
from lab.journal.client import JournalClient
from lab.journal.own_events import run_closed
from lab.journal.status import RunSummary
from lab.lineage.model.graph import Name
from lab.runs.record import RunRecord

# A pipeline's engine, name and run.
PipelineRun = tuple[Engine[Any], str, RunRecord]


class RunLineage:
    def __init__(self, journal: JournalClient, namespace: str) -> None:
        self._journal, self._namespace = journal, namespace

    def event_count(self) -> int:
        """Raise ServiceError if the journal is down."""
        return self._journal.status().events

    def is_up(self) -> bool:
        try:
            self.event_count()
        except ServiceError:
            return False
        return True

    def has_completed(self, engine: Engine[Any], name: str, run: RunRecord) -> bool:
        return {each.state for each in self._reported(engine, name, run)} == {"COMPLETED"}

    def close(self, engine: Engine[Any], name: str, run: RunRecord) -> int:
        """Give the job's emitter time to end its runs, then end them for it. Return the number of events."""

        def unfinished() -> list[RunSummary]:
            return [
                each
                for each in self._reported(engine, name, run)
                # A listener may call an application complete even though its program has raised.
                if each.state == "RUNNING"
                or (each.run_id, each.state, run.state) == (run.id, "COMPLETED", "FAILED")
            ]

        def finished() -> None:
            if unfinished():
                raise NotYet

        # An emitter whose process or server is gone will say no more.
        expected = run.state == "COMPLETED" or (run.state == "ABORTED" and engine.server)
        with contextlib.suppress(DeadlineError):
            wait_for("its final event", finished, timeout_s=engine.emitter_patience_s if expected else 0)
        reason = run.reason or "The job has ended."
        for each in unfinished():
            self._journal.post(run_closed(each.job, each.run_id, run.state, reason=reason, error=run.error))
        return self.event_count()

    def retired_jobs(self, retired: Iterable[PipelineRun], current: Iterable[PipelineRun]) -> set[Name]:
        """Return the jobs whose latest run belongs to a pipeline that the lab no longer has."""
        retired, current = list(retired), list(current)
        if not retired:
            return set()

        def claim(pipelines: list[PipelineRun], reported: RunSummary) -> int:
            pipelines = [each for each in pipelines if not _began_after(each[2], reported)]
            if any(self._owns(*each, reported) for each in pipelines):
                return 2
            # A program may call its jobs anything, and then only the time of a run tells whose it is.
            return any(not engine.server and _began_during(run, reported) for engine, _, run in pipelines)

        latest = {
            each.job: each for each in sorted(self._journal.runs(), key=lambda each: each.first_sequence)
        }
        return {job for job, each in latest.items() if claim(retired, each) > claim(current, each)}

    def dropped_jobs(self, current: Iterable[PipelineRun]) -> set[Name]:
        """Return the jobs that last ran under an earlier run of a pipeline, which has since done without."""
        whole = {
            run.id for engine, _, run in current if engine.reports_every_job and run.state == "COMPLETED"
        }
        runs = sorted(self._journal.runs(), key=lambda each: each.first_sequence) if whole else []
        parents = {each.job for each in runs if each.run_id in whole}
        earlier = {each.run_id for each in runs if each.job in parents} - whole
        latest = {each.job: each.parent_run_id for each in runs}
        return {job for job, parent_run_id in latest.items() if parent_run_id in earlier}

    def silent(self, pipelines: Iterable[PipelineRun]) -> list[str]:
        """Name the pipelines that are running or have completed, though the journal has no run of theirs."""
        pipelines, reported = list(pipelines), self._journal.runs()
        unowned = [each for each in reported if not any(self._owns(*owner, each) for owner in pipelines)]

        def has_spoken(engine: Engine[Any], name: str, run: RunRecord) -> bool:
            since = (each for each in reported if each.first_sequence > (run.first_event or 0))
            if any(self._owns(engine, name, run, each) for each in since):
                return True
            is_timed = run.first_event is not None and run.last_event is not None
            return not engine.server and any(_began_during(run, each) or not is_timed for each in unowned)

        ran = (each for each in pipelines if each[2].state in ("RUNNING", "COMPLETED"))
        return [name for engine, name, run in ran if not has_spoken(engine, name, run)]

    def _reported(self, engine: Engine[Any], name: str, run: RunRecord) -> list[RunSummary]:
        return [each for each in self._journal.runs() if self._owns(engine, name, run, each)]

    def _owns(self, engine: Engine[Any], name: str, run: RunRecord, reported: RunSummary) -> bool:
        return engine.has_reported(run.ref(name), run.namespace or self._namespace, reported)


def _began_after(run: RunRecord, reported: RunSummary) -> bool:
    return run.last_event is not None and run.last_event < reported.first_sequence


def _began_during(run: RunRecord, reported: RunSummary) -> bool:
    # Without its close, a run's time has no bound.
    if run.first_event is None or run.last_event is None:
        return False
    return run.first_event < reported.first_sequence <= run.last_event
