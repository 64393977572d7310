"""The life of a run is one pure function: what is remembered, observed and wanted gives the next step."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Literal

from msgspec.structs import replace

from lab.core.engine import JobStatus
from lab.lineage.model.graph import RunState
from lab.runs.record import Batch, Remembered, RunRecord

Goal = Literal[
    "follow",  # Only bring the record and lineage into line with what has happened.
    "current",  # Running, or completed, with today's code and inputs.
    "again",  # One more run.
    "stopped",
    "failed",  # Stopped, since it will never succeed.
    "removed",  # Out of its engine and the record, but able to resume.
    "forgotten",  # Removed, with its place in its input.
]
# Why the producer has failed.
Fault = Literal["crash", "input", "outage"]
Action = Literal[
    "done",
    "record",  # Only store.
    "start",  # Store, then start the job.
    "stop",  # This and those below: act, then store.
    "close",  # End the run in lineage, and stop what its engine still holds of it.
    "unload",
    "forget",
]


@dataclass(frozen=True)
class Observed:
    # What the engine says, or how the job's process has just ended. None if there is nothing to ask.
    job: JobStatus | None = None
    # The server that it ran in has been restarted, or the lab no longer has it.
    server: Literal["same", "restarted", "gone"] = "same"
    # The job's own emitter has reported that it completed.
    completed_in_lineage: bool = False
    journal_is_up: bool = True
    fault: Fault = "crash"
    # That of the pending batch's files, now.
    input_digest: str | None = None


@dataclass(frozen=True)
class Wanted:
    goal: Goal
    # For `current` and `again`: the record of a run that started now.
    run: RunRecord | None = None
    streaming: bool = False
    # When each of `run.files` was last changed.
    modified_s: Mapping[str, float] = field(default_factory=dict)
    # For the producer: the batch that such a run would send.
    batch: Batch | None = None
    # For `failed`.
    error: str = ""


@dataclass(frozen=True)
class Transition:
    action: Action
    remembered: Remembered
    # What `close` is to end.
    closing: RunRecord | None = None
    warning: str = ""


def next_step(remembered: Remembered, observed: Observed, wanted: Wanted) -> Transition:
    """Steps are taken, each after a new observation, until one is `done` or `start`."""
    run = remembered.run
    if run and run.state == "RUNNING":
        return _while_running(remembered, run, observed, wanted)
    if observed.journal_is_up:
        if remembered.unclosed:
            return Transition("close", replace(remembered, unclosed=None), remembered.unclosed)
        if run and not run.closed:
            return Transition("close", replace(remembered, run=replace(run, closed=True)), run)
    if run and wanted.goal in ("removed", "forgotten"):
        return Transition("unload" if wanted.goal == "removed" else "forget", Remembered())
    if wanted.run is None:
        return Transition("done", remembered)
    if wanted.batch:
        return _next_batch(remembered, observed, wanted.run, wanted.batch, again=wanted.goal == "again")
    if run and has_other_engine(run, wanted.run):
        warning = "has another engine now, so it starts from the beginning of its input."
        return Transition("forget", Remembered(), warning=warning if wanted.streaming else "")
    if wanted.goal == "again" or why_due(run, wanted):
        return Transition("start", Remembered(wanted.run))
    return Transition("done", remembered)


def has_other_engine(run: RunRecord, new: RunRecord) -> bool:
    return run.engine != new.engine or run.kind not in ("", new.kind)


def why_due(run: RunRecord | None, wanted: Wanted) -> str | None:
    """Say why a pipeline that is not running has to, or return None if its last run still holds."""
    assert wanted.run
    if run is None:
        return "has not run"
    if run.state != "COMPLETED":
        return "failed" if run.state == "FAILED" else "did not finish"
    if change := code_change(run, wanted):
        return f"is stale: {change} since it ran"
    # A stream whose sources are bounded completes, and would write everything again.
    if wanted.streaming:
        return None
    if run.inputs != wanted.run.inputs:
        return "is stale: its inputs have changed since it ran"
    return None if run.reported or run.host else "ran while the journal was down"


def code_change(run: RunRecord, wanted: Wanted, ignored: Collection[str] = ()) -> str | None:
    assert wanted.run
    if run.definition != wanted.run.definition:
        return "its code or settings have changed"
    now = wanted.run.files or {}
    if run.files is None:
        changed = [name for name in now if wanted.modified_s.get(name, 0) > run.stored_at_s]
    else:
        changed = [name for name in now.keys() | run.files.keys() if now.get(name) != run.files.get(name)]
    changed = [name for name in changed if name not in ignored]
    return f"{min(changed)} has changed" if changed else None


def _while_running(remembered: Remembered, run: RunRecord, observed: Observed, wanted: Wanted) -> Transition:
    if end := _end_of(run, observed):
        return _settle_batch(replace(remembered, run=end), observed)
    if wanted.goal == "failed":
        # Recorded and closed before it is cancelled, which its listener would report as an abort.
        end = _ended(
            run, "FAILED", "The lab stopped the job, which would never have succeeded.", wanted.error
        )
        return Transition("record", replace(remembered, run=end))
    on_course = wanted.streaming and wanted.run and run.reported and not code_change(run, wanted)
    if wanted.goal == "follow" or on_course:
        return Transition("done", remembered)
    return Transition("stop", replace(remembered, run=_ended(run, "ABORTED", "The lab stopped the job.")))


def _end_of(run: RunRecord, observed: Observed) -> RunRecord | None:
    job = observed.job
    # A server that has just started may call a stopped job running, so its word counts only for its own.
    if observed.server == "same" and job and job.state != "UNKNOWN":
        if job.state == "RUNNING":
            return None
        return _ended(run, job.state, "The job has ended.", job.error if job.state == "FAILED" else "")
    if observed.server == "same" and job is None:
        return _ended(run, "ABORTED", "The command that ran the job was interrupted.")
    if observed.completed_in_lineage:
        return _ended(run, "COMPLETED", "The job has ended, and its engine has since forgotten it.")
    if observed.server == "gone" or run.interrupted:
        return _ended(run, "ABORTED", "The lab stopped the job's server.")
    return _ended(run, "FAILED", "The lab found the job gone.", "Its server died, and the job with it.")


def _ended(run: RunRecord, state: RunState, reason: str, error: str = "") -> RunRecord:
    return replace(run, state=state, reason=reason, error=error, closed=False)


def _settle_batch(ended: Remembered, observed: Observed) -> Transition:
    """A batch stays pending until it has been sent in full, or never will be."""
    batch, state = ended.pending, ended.run and ended.run.state
    if batch and state == "COMPLETED":
        return Transition("record", replace(ended, pending=None, last_finished=batch.token))
    if batch and state == "FAILED" and observed.fault == "input":
        return Transition("record", replace(ended, pending=None))
    if batch and state == "FAILED" and observed.fault == "crash" and batch.resumed:
        warning = "has failed twice on this batch, which is given up."
        return Transition("record", replace(ended, pending=None), warning=warning)
    return Transition("record", ended)


def _next_batch(
    remembered: Remembered, observed: Observed, new: RunRecord, batch: Batch, *, again: bool
) -> Transition:
    last, pending = remembered.run, remembered.pending
    if pending and pending.input_digest != observed.input_digest:
        warning = "leaves an interrupted batch unfinished: its input file has changed or is gone."
        return Transition("record", replace(remembered, pending=None), warning=warning)
    if pending:
        batch = replace(pending, resumed=True)
    elif remembered.last_finished and not again:
        return Transition("done", remembered)
    # The next run's end must not be taken for that of one which failed.
    unclosed = remembered.unclosed
    if last and not last.closed and (last.state == "FAILED" or (last.state == "ABORTED" and not unclosed)):
        unclosed = last
    started = replace(remembered, run=replace(new, id=batch.token), pending=batch, unclosed=unclosed)
    return Transition("start", started)
