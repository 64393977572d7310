"""End the jobs and servers that the lab file no longer has, and forget the runs of those that it has."""

import functools
import shutil
from collections.abc import Collection

from msgspec.structs import replace

from lab.components import COMPONENTS
from lab.core.component import engines_of
from lab.core.progress import Progress
from lab.core.steps import Step, run_steps
from lab.lifecycle.home import Home, shown_settings
from lab.lifecycle.run_records import LEDGER_FILE, PRODUCER_LOCK_FILE, read_ledger, runner_of
from lab.lifecycle.servers import stop_servers
from lab.lifecycle.session import Session, open_session
from lab.lineage.model.graph import Name
from lab.runs import unsent
from lab.runs.runner import FOLLOW
from lab.runs.transitions import Wanted


def retire_servers(session: Session) -> None:
    stop_servers(session.runtime, session.runtime.instances().keys() - session.stack.services.keys())


def removed_pipelines(session: Session) -> set[str]:
    """Return those that have a record where the lab file has no such pipeline, or no such producer."""
    file, ledger = session.lab.file, read_ledger(session.home)
    former_producer = {ledger.pipeline} - {file.producer} if ledger.run else set()
    return (session.home.state.runs.keys() - (file.pipelines.keys() - {file.producer})) | former_producer


def retire_pipelines(session: Session) -> None:
    """Every server must be running: an engine may resume a job that it was never told to drop."""
    home, progress = session.home, session.context.progress
    for name in removed_pipelines(session):
        if name in home.state.runs:
            runner_of(session, None).advance(name, Wanted("removed"))
        else:
            _retire_producer(session, name)
        if name not in session.lab.file.pipelines:
            progress.say(f"Removed {name}, which the lab file no longer has")


def _retire_producer(session: Session, name: str) -> None:
    """Its batches pass to the next producer, which must not send the first one again."""
    runner = runner_of(session, name)
    with session.home.locked(session.context.progress, PRODUCER_LOCK_FILE):
        unsent.deliver(session.context)
        runner.advance(name, FOLLOW)
        remembered = runner.records.read(name)
        assert remembered.run
        runner.records.retire(name, remembered.run)
        runner.records.write(name, replace(remembered, run=None))


def retired_jobs(session: Session) -> set[Name]:
    """Return the jobs that lineage still shows though they or their pipelines have left the lab."""
    runner = runner_of(session, session.lab.file.producer)
    current = [(name, run) for name in session.lab.file.pipelines if (run := runner.records.read(name).run)]
    retired, kept = (
        [(runner.engine_of(name, run), name, run) for name, run in runs]
        for runs in (session.home.state.retired, current)
    )
    return runner.lineage.retired_jobs(retired, kept) | runner.lineage.dropped_jobs(kept)


def running_labs_retired_jobs() -> set[Name]:
    settings = shown_settings()
    state = Home(settings.home).state
    may_drop = {name for name, engine in engines_of(COMPONENTS).items() if engine.reports_every_job}
    if not state.retired and may_drop.isdisjoint(run.engine for run in state.runs.values()):
        return set()
    with open_session(settings, Progress()) as session:
        return retired_jobs(session)


def forget_pipelines(session: Session, names: Collection[str]) -> None:
    """Stop these pipelines, so that each one's next run starts from the beginning of its input."""
    forget = functools.partial(runner_of(session, None).advance, wanted=Wanted("forgotten"))
    run_steps({name: Step(functools.partial(forget, name)) for name in names})


def forget_batches(session: Session) -> None:
    """The caller holds the producer's lock."""
    (session.home.path / LEDGER_FILE).unlink(missing_ok=True)
    shutil.rmtree(unsent.folder_in(session.home.path), ignore_errors=True)
