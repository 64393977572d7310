"""Send the batches of the lab's producer. Each is finished exactly once, however it was interrupted."""

import os
import subprocess
import uuid
from collections.abc import Sequence
from pathlib import Path

from lab.artifacts.recipes import content_digest
from lab.components.command.engine import ENGINE, command_environment, command_line, commands_of, run_command
from lab.components.command.pipeline import CommandPipeline
from lab.components.failures import own_error
from lab.core.checks import Check
from lab.core.engine import JobFailedError, JobStatus
from lab.core.errors import InputError, LabError, ServiceError
from lab.definition.lab import Lab
from lab.lifecycle.run_records import PRODUCER_LOCK_FILE, read_ledger, runner_of
from lab.lifecycle.session import Session
from lab.lifecycle.shown_checks import outdate_checks
from lab.runs import unsent
from lab.runs.code import definition_digest
from lab.runs.pipelines import new_record
from lab.runs.record import Batch
from lab.runs.runner import FOLLOW, Runner
from lab.runs.transitions import Fault, Observed, Transition, Wanted
from lab.runtimes.logs import log_size, read_tail

_FAULTS: dict[int, Fault] = {InputError.exit_code: "input", ServiceError.exit_code: "outage", 130: "outage"}


def producer_of(lab: Lab) -> tuple[str, CommandPipeline]:
    name = lab.file.producer
    if name is None:
        raise InputError(f"{lab.path} names no `producer`.", "Name a pipeline of the command engine there.")
    pipeline = lab.file.pipelines[name]
    assert isinstance(pipeline, CommandPipeline)
    return name, pipeline


def dry_run(lab: Lab, arguments: Sequence[str], *, quiet: bool = False) -> int:
    """Let the producer print what it would send. `quiet` only asks whether it takes the arguments."""
    name, pipeline = producer_of(lab)
    try:
        result = subprocess.run(
            command_line(pipeline, [*arguments, "--dry-run"]),
            cwd=pipeline.working_folder(lab.folder),
            env=command_environment(lab, name, {}),
            stdout=subprocess.DEVNULL if quiet else None,
            stderr=subprocess.PIPE if quiet else None,
        )
    except FileNotFoundError:
        raise InputError(f"{name} runs {pipeline.run[0]}, which was not found.", "Check its `run`.") from None
    if quiet and result.returncode != 0:
        raise _failure(name, result.returncode, result.stderr.decode("utf-8", "replace"))
    return result.returncode


def input_files(arguments: Sequence[str]) -> list[Path]:
    """Return the files that the producer's arguments name by their full paths, as the `lab` command does."""
    return [Path(word) for word in arguments if os.path.isabs(word) and os.path.isfile(word)]  # noqa: PTH113, PTH117


def produce(session: Session, arguments: Sequence[str], *, only_first: bool = False) -> None:
    """Finish a batch that was interrupted, then send a new one; with `only_first`, unless there was one."""
    context, (name, pipeline) = session.context, producer_of(session.lab)
    outdate_checks(session)
    runner = runner_of(session, name)
    batch = Batch(uuid.uuid4().hex, tuple(arguments), _input_digest(arguments))
    run = new_record(context, ENGINE, name, definition_digest(session.lab, pipeline))
    wanted = Wanted("current" if only_first else "again", run, batch=batch)
    with session.home.locked(context.progress, PRODUCER_LOCK_FILE):
        # One that a killed command left behind would still be sending.
        commands_of(context.home).stop([name], grace_s=2)
        if (
            only_first
            and arguments
            and read_ledger(session.home).last_finished
            and not read_ledger(session.home).pending
        ):
            context.progress.warn(
                "The first batch was produced earlier, and is kept. `lab produce` adds another."
            )
        while read_ledger(session.home).last_finished != batch.token:
            pending = read_ledger(session.home).pending
            digest = _input_digest(pending.arguments) if pending else None
            observed = Observed(journal_is_up=_deliver_unsent(session, runner), input_digest=digest)
            if not (start := runner.advance(name, wanted, observed)):
                return
            _send(session, runner, start)


def check_producer(session: Session) -> Check:
    (name, pipeline), remembered = producer_of(session.lab), read_ledger(session.home).remembered()
    check, run = f"pipeline.{name}", remembered.run
    if remembered.pending:
        return Check(
            check, "failed", f"A batch of {name} is under way or was interrupted. `lab up` finishes it."
        )
    if not remembered.last_finished:
        return Check(check, "failed", f"{name} has not run. Run `lab run {name}`.")
    if run and run.definition not in ("", definition_digest(session.lab, pipeline)):
        return Check(check, "skipped", f"{name} has changed since its last batch. `lab produce` runs it.")
    return Check(check, "passed", "has sent its batches")


def _send(session: Session, runner: Runner, start: Transition) -> None:
    context, (name, pipeline), batch = session.context, producer_of(session.lab), start.remembered.pending
    assert batch
    context.progress.say(f"Finishing the interrupted batch of {name}" if batch.resumed else f"Running {name}")
    runner.begin(name, start)
    if _deliver_unsent(session, runner):
        runner.note(name, first_event=runner.lineage.event_count())
    variables = {"LAB_BATCH": batch.token, unsent.VARIABLE: str(unsent.folder_in(context.home))}
    variables |= {"LAB_BATCH_RESUMED": "1"} if batch.resumed else {}
    log_start = log_size(context.log(name))
    exit_code = run_command(context, name, pipeline, batch.arguments, variables)
    said = context.endpoints.hide_secrets(read_tail(context.log(name), log_start))
    end = (
        JobStatus("FAILED", own_error(said) or f"Exit code {exit_code}.")
        if exit_code
        else JobStatus("COMPLETED")
    )
    # The end is stored first, whatever becomes of the journal.
    runner.advance(name, FOLLOW, Observed(end, journal_is_up=False, fault=_fault(exit_code)))
    runner.advance(name, FOLLOW, Observed(journal_is_up=_deliver_unsent(session, runner)))
    if exit_code:
        raise _failure(name, exit_code, said)
    for line in said.splitlines()[-10:]:
        context.progress.say(line)


def _deliver_unsent(session: Session, runner: Runner) -> bool:
    """Records flow while the journal is down, so events may be waiting. Return whether it is up."""
    # A dead journal's port may be another lab's by now.
    instance = session.runtime.instances().get("journal")
    if not (instance and instance.alive and runner.lineage.is_up()):
        return False
    unsent.deliver(session.context)
    return True


def _fault(exit_code: int) -> Fault:
    return "outage" if exit_code < 0 else _FAULTS.get(exit_code, "crash")


def _failure(name: str, exit_code: int, said: str) -> LabError:
    error = own_error(said)
    if _fault(exit_code) == "input":
        return InputError(error.removeprefix("error: "))
    if _fault(exit_code) == "outage":
        return ServiceError(f"{name} did not finish.\n{error}".strip(), "`lab up` finishes its batch.")
    return JobFailedError(name, error)


def _input_digest(arguments: Sequence[str]) -> str | None:
    return " ".join(map(content_digest, input_files(arguments))) or None
