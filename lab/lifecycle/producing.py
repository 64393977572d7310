"""Batches of the lab's producer: each is finished exactly once, however it was interrupted."""

import shutil
import subprocess
import uuid
from collections.abc import Sequence
from pathlib import Path

import msgspec

from lab.artifacts.recipes import content_digest
from lab.core.errors import InputError, ServiceError
from lab.definition.lab import Lab
from lab.definition.lab_file import CommandPipeline
from lab.journal.client import JournalClient
from lab.lifecycle.home import FORMAT_VERSION, Home, read_versioned, write_versioned
from lab.lifecycle.session import Session
from lab.pipelines import batches, command, unsent
from lab.pipelines.context import Run
from lab.pipelines.failures import JobFailedError, own_error
from lab.pipelines.run_states import close_open_runs
from lab.runtimes.logs import log_size, read_tail

# Apart from the home's state and lock, so that `lab up` can mend servers while records flow.
_LEDGER_FILE = "producer.json"
LOCK_FILE = "producer.lock"
_BAD_INPUT = 2
_SERVICE_FAILED = 3


class Batch(msgspec.Struct, frozen=True):
    token: str
    arguments: tuple[str, ...]
    input_digest: str | None = None


class Ledger(msgspec.Struct, frozen=True):
    version: int = FORMAT_VERSION
    last_finished: str | None = None
    pending: Batch | None = None


def read_ledger(home: Home) -> Ledger:
    return read_versioned(home.path / _LEDGER_FILE, Ledger) or Ledger()


def forget_batches(home: Home) -> None:
    (home.path / _LEDGER_FILE).unlink(missing_ok=True)
    shutil.rmtree(unsent.folder_in(home.path), ignore_errors=True)


def runs_with_producer(session: Session) -> dict[str, Run]:
    """The home's runs, and the producer's last batch as one more."""
    producer, token = session.lab.file.producer, read_ledger(session.home).last_finished
    last = {producer: Run("command", token, "", state="COMPLETED")} if producer and token else {}
    return session.home.state.runs | last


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
            command.command_line(pipeline, [*arguments, "--dry-run"]),
            cwd=lab.folder,
            env=command.command_environment(lab),
            stdout=subprocess.DEVNULL if quiet else None,
            stderr=subprocess.PIPE if quiet else None,
        )
    except FileNotFoundError:
        raise InputError(f"{name} runs {pipeline.run[0]}, which was not found.", "Check its `run`.") from None
    if quiet and result.returncode != 0:
        raise _failure(name, result.returncode, result.stderr.decode("utf-8", "replace"))
    return result.returncode


def produce(session: Session, arguments: Sequence[str], *, only_first: bool = False) -> None:
    """Finish a batch that was interrupted, then send a new one; with `only_first`, unless there was one."""
    home, progress = session.home, session.context.progress
    with home.locked(progress, LOCK_FILE):
        ledger = read_ledger(home)
        _mend_lineage(session)
        if ledger.pending:
            _resume(session, ledger.pending)
        if only_first and read_ledger(home).last_finished:
            if arguments and not ledger.pending:
                progress.warn(
                    "The first batch was produced earlier, and is kept. `lab produce` adds another."
                )
            return
        _send(session, Batch(uuid.uuid4().hex, tuple(arguments), _input_digest(arguments)), resumed=False)


def _mend_lineage(session: Session) -> None:
    """Records flow while the journal is down, so a batch's events may be missing. This needs the lock."""
    if not _journal_is_alive(session):
        return
    context, ledger, name = session.context, read_ledger(session.home), producer_of(session.lab)[0]
    unsent.deliver(context)
    if ledger.last_finished and not ledger.pending:
        run, reason = Run("command", ledger.last_finished, ""), "The producer ended without an error."
        close_open_runs(context.endpoints.journal, name, run, "COMPLETED", reason=reason)


def _journal_is_alive(session: Session) -> bool:
    # A dead journal's port may be another lab's by now.
    instance = session.runtime.instances().get("journal")
    if not (instance and instance.alive):
        return False
    try:
        JournalClient(session.context.endpoints.journal).status()
    except ServiceError:
        return False
    return True


def _resume(session: Session, batch: Batch) -> None:
    if batch.input_digest != _input_digest(batch.arguments):
        session.context.progress.warn(
            "An interrupted batch stays unfinished: its input file has changed or is gone."
        )
        name = producer_of(session.lab)[0]
        batches.abandon(session.context.endpoints, name, Run("command", batch.token, ""))
        _note(session.home, pending=None)
        return
    _send(session, batch, resumed=True)


def _send(session: Session, batch: Batch, *, resumed: bool) -> None:
    context = session.context
    name, pipeline = producer_of(session.lab)
    run = Run("command", batch.token, "")
    if resumed:
        command.commands_of(context.home).stop([name], grace_s=2)
        batches.abandon(context.endpoints, name, run)
    context.progress.say(f"Finishing the interrupted batch of {name}" if resumed else f"Running {name}")
    _note(session.home, pending=batch)
    start = log_size(context.log(name))
    variables = {"LAB_BATCH": batch.token, **({"LAB_BATCH_RESUMED": "1"} if resumed else {})}
    variables[unsent.VARIABLE] = str(unsent.folder_in(context.home))
    exit_code = command.run(context, name, pipeline, batch.arguments, variables)
    said = read_tail(context.log(name), start)
    if exit_code == 0:
        _note(session.home, pending=None, last_finished=batch.token)
        _mend_lineage(session)
        for line in said.splitlines()[-10:]:
            context.progress.say(line)
        return
    failure = _failure(name, exit_code, said)
    reported = _journal_is_alive(session)
    if reported:
        unsent.deliver(context)
        batches.report_failure(context, name, run, own_error(said) or f"Exit code {exit_code}.")
    # With no batch pending, a run that is still open would be taken to have completed.
    given_up = resumed and reported and isinstance(failure, JobFailedError)
    if given_up:
        context.progress.warn(f"This batch of {name} has failed twice, and is given up.")
    if exit_code == _BAD_INPUT or given_up:
        _note(session.home, pending=None)
    raise failure


def _failure(name: str, exit_code: int, said: str) -> Exception:
    if exit_code == _BAD_INPUT:
        return InputError(own_error(said).removeprefix("error: "))
    if exit_code == _SERVICE_FAILED or exit_code < 0 or exit_code == 130:
        return ServiceError(
            f"{name} did not finish.\n{own_error(said)}".strip(), "`lab up` finishes its batch."
        )
    return JobFailedError(name, own_error(said))


def _note(home: Home, **changes: object) -> None:
    write_versioned(home.path / _LEDGER_FILE, msgspec.structs.replace(read_ledger(home), **changes))


def _input_digest(arguments: Sequence[str]) -> str | None:
    return content_digest(Path(arguments[arguments.index("--input") + 1])) if "--input" in arguments else None
