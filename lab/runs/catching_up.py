"""Wait for jobs in servers: until a stream has committed its input, or until a batch has ended."""

import functools
import math
import threading
import time
from collections.abc import Collection
from typing import Any

from lab.core.engine import Backlog, Context, Engine, JobFailedError, JobStatus, Pipeline, RunRef
from lab.core.steps import Step, run_steps
from lab.core.waiting import DeadlineError, NotYet, wait_for
from lab.runs.runner import FOLLOW, Runner
from lab.runs.transitions import Wanted

STALL_TIMEOUT_S = 150
# So many failures in a row are the job's own; one or two follow any restart of a server.
HOPELESS_RESTARTS = 5
# A batch that has waited this long for input which has no end is a stream.
IDLE_TIMEOUT_S = 20
REMINDER_INTERVAL_S = 30
_IDLE_CHECK_INTERVAL_S = 2


def await_end(context: Context, engine: Engine[Any], run: RunRef) -> JobStatus:
    """Return how a batch ended. Raise JobFailedError, and leave it running, if it never will."""
    began = busy_at = asked_at = said_at = time.monotonic()
    advice = "If it is meant to run until it is stopped, give it `streaming: true` in the lab file."

    def ended() -> JobStatus:
        nonlocal busy_at, asked_at, said_at
        status, now = engine.status(context.endpoints, run), time.monotonic()
        if status.state != "RUNNING":
            return status
        if now - asked_at >= min(_IDLE_CHECK_INTERVAL_S, IDLE_TIMEOUT_S):
            asked_at = now
            if not engine.awaits_input(context.endpoints, run):
                busy_at = now
            elif now - busy_at >= IDLE_TIMEOUT_S:
                error = f"It has read all its input, and waits for more.\n{advice}"
                raise JobFailedError(run.name, error, log=engine.server)
        if now - said_at >= REMINDER_INTERVAL_S:
            said_at = now
            context.progress.warn(f"{run.name} is still running after {now - began:.0f} s. {advice}")
        raise NotYet

    return wait_for(f"{run.name} to end", ended, timeout_s=math.inf, interval_s=0.25)


def await_backlog(context: Context, engine: Engine[Any], run: RunRef, backlog: Backlog) -> None:
    """Wait as long as the job gets on, and raise its own error if it does not."""
    seen: set[str] = set()
    progress_at = time.monotonic()
    failures = failures_at_progress = engine.status(context.endpoints, run).failed_at_ms

    def caught_up() -> None:
        nonlocal progress_at, failures, failures_at_progress
        left = backlog.remaining()
        status = engine.status(context.endpoints, run)
        if status.state == "COMPLETED" or (status.state == "RUNNING" and not left and not status.restarting):
            return
        left = left or "it is restarting"
        if left not in seen:
            seen.add(left)
            progress_at, failures_at_progress = time.monotonic(), status.failed_at_ms
        if status.failed_at_ms != failures:
            failures = status.failed_at_ms
            backlog.restarted()
        if status.state != "RUNNING" or len({*failures} - {*failures_at_progress}) >= HOPELESS_RESTARTS:
            raise _ended_early(engine, run.name, status)
        if time.monotonic() - progress_at > STALL_TIMEOUT_S:
            raise DeadlineError(
                f"{run.name} has been stuck for {STALL_TIMEOUT_S} s: {left}.\n{status.error}".strip(),
                f"See `lab logs {engine.server}`.",
            )
        raise NotYet

    wait_for(f"{run.name} to catch up", caught_up, timeout_s=math.inf, interval_s=0.1)


def _ended_early(engine: Engine[Any], name: str, status: JobStatus) -> JobFailedError:
    error = status.error or f"It is {status.state}. Start it with `lab run {name}`."
    return JobFailedError(name, error, log=engine.server)


def may_feed(writer: Pipeline, reader: Pipeline) -> bool:
    """Lineage may miss a sink, so a stream is taken to write whatever it does not read itself."""
    return writer.is_streaming and not (reader.reads and set(reader.reads) <= set(writer.reads))


class Streams:
    """This class follows the streaming jobs of a lab.

    With `read_only` it neither stores what it learns nor stops a job.
    """

    def __init__(self, runner: Runner, context: Context, *, read_only: bool = False) -> None:
        self._runner, self._context, self._read_only = runner, context, read_only
        self._locks = {name: threading.Lock() for name in context.lab.file.pipelines}

    def settle(self, name: str, others: Collection[str]) -> None:
        """Wait until the job has committed its input, also what the `others` have yet to write into it."""
        self.catch_up(name)
        pipelines = self._context.lab.file.pipelines
        others = [each for each in others if each != name and may_feed(pipelines[each], pipelines[name])]
        running = {each: job for each in (name, *others) if others and (job := self._running(each))}
        if name not in running:
            return
        inputs = {
            each: set(engine.inputs(self._context, run, pipelines[each]))
            for each, (engine, run) in running.items()
        }
        if all(inputs[name] <= theirs for theirs in inputs.values()):
            return

        def versions() -> list[object]:
            return [
                engine.input_version(self._context, run, pipelines[each]).available
                for each, (engine, run) in running.items()
            ]

        # Each round carries the records one job further. A live source would never let them end.
        for _ in running:
            before = versions()
            run_steps({each: Step(functools.partial(self.drain, each)) for each in running})
            if versions() == before:
                break

    def drain(self, name: str) -> None:
        self.catch_up(name)
        self.flush(name)

    def catch_up(self, name: str) -> None:
        """Wait until the job has committed the input that it has now."""
        self._await(name, output=False)

    def flush(self, name: str) -> None:
        """Wait until readers see what the job has made of the input that it has committed."""
        self._await(name, output=True)

    def _running(self, name: str) -> tuple[Engine[Any], RunRef] | None:
        run = self._runner.as_it_stands(name)
        if run and run.state == "RUNNING" and self._context.lab.file.pipelines[name].is_streaming:
            return self._runner.engine_of(name, run), run.ref(name)
        return None

    def _await(self, name: str, *, output: bool) -> None:
        context, runner = self._context, self._runner
        with self._locks[name]:
            record, pipeline = runner.records.read(name).run, context.lab.file.pipelines[name]
            if not record or record.state != "RUNNING" or not pipeline.is_streaming:
                return
            engine, run = runner.engine_of(name, record), record.ref(name)
            backlog, now = Backlog(), runner.as_it_stands(name) or record
            try:
                if now.state == "RUNNING":
                    backlog = (
                        engine.output_backlog(context, run)
                        if output
                        else engine.backlog(context, run, pipeline)
                    )
                    await_backlog(context, engine, run, backlog)
                elif now.state != "COMPLETED":
                    raise _ended_early(engine, name, JobStatus(now.state, now.error))
            except JobFailedError as failure:
                if not self._read_only:
                    runner.advance(name, Wanted("failed", error=failure.error))
                raise
            if not self._read_only:
                if backlog.checkpointed:
                    runner.note(name, checkpointed=backlog.checkpointed)
                # A job whose sources are bounded has completed, which its engine will not remember for long.
                runner.advance(name, FOLLOW)
