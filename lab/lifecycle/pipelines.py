"""Run and stop a lab's pipelines, in the order that `after` gives."""

import functools
import os
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager

from lab.artifacts.fetching import fetch
from lab.core.errors import InputError, ServiceError
from lab.core.progress import Progress
from lab.core.steps import Step, run_steps
from lab.definition.lab_file import CommandPipeline, ConnectPipeline, FlinkPipeline, Pipeline, is_streaming
from lab.definition.settings import Settings
from lab.lifecycle import producing
from lab.lifecycle.datasets import creation_steps
from lab.lifecycle.home import Home
from lab.lifecycle.lineage import await_relay
from lab.lifecycle.servers import Supervisor, require_running
from lab.lifecycle.session import Session, open_session
from lab.pipelines import batches, command, streams
from lab.pipelines.catching_up import await_caught_up, await_sinks
from lab.pipelines.failures import JobFailedError


def pipeline_steps(
    session: Session, names: Collection[str], *, converge: bool, first_batch: Sequence[str] = ()
) -> dict[str, Step]:
    """`run:NAME` starts or runs a pipeline, and `settle:NAME` waits until a streaming one has caught up.

    With `converge` a batch runs only if it is due, and every streaming job is awaited.
    """
    pipelines = session.lab.file.pipelines

    def waits_for_a_stream(name: str) -> bool:
        return any(
            is_streaming(pipelines[each]) or waits_for_a_stream(each) for each in pipelines[name].after
        )

    commands = (name for name, each in pipelines.items() if isinstance(each, CommandPipeline))
    feeders = [f"run:{name}" for name in commands if not waits_for_a_stream(name)]
    steps = {}
    for name in names:
        pipeline = pipelines[name]
        before = [f"{'settle' if is_streaming(pipelines[each]) else 'run'}:{each}" for each in pipeline.after]
        needs = [*before, *_servers(session, pipeline), *creation_steps(session)]
        steps[f"run:{name}"] = Step(functools.partial(_run, session, name, converge, first_batch), needs)
    awaited = {each for name in names for each in pipelines[name].after} | set(names if converge else ())
    for name in awaited:
        if is_streaming(pipelines[name]):
            needs = [f"run:{name}", *_servers(session, pipelines[name]), *feeders]
            steps[f"settle:{name}"] = Step(functools.partial(_settle, session, name), needs)
    return steps


def _servers(session: Session, pipeline: Pipeline) -> list[str]:
    if isinstance(pipeline, FlinkPipeline):
        return ["journal", *(name for name in session.stack.services if name.startswith("flink-"))]
    return ["journal", "connect"] if isinstance(pipeline, ConnectPipeline) else ["journal"]


def _run(session: Session, name: str, converge: bool, first_batch: Sequence[str]) -> None:
    context, pipeline = session.context, session.lab.file.pipelines[name]
    runs = producing.runs_with_producer(session)
    if name == session.lab.file.producer:
        producing.produce(session, first_batch, only_first=converge)
    elif isinstance(pipeline, ConnectPipeline | FlinkPipeline) and is_streaming(pipeline):
        streams.ensure_running(context, name, pipeline, runs.get(name))
    else:
        if name in runs and runs[name].state == "RUNNING":
            # A Flink job may have completed after the command that ran it was interrupted.
            runs[name] = batches.abandon(context.endpoints, name, runs[name])
            context.remember(name, runs[name])
        elif name in runs and runs[name].state == "FAILED":
            # The journal may have been dead then. If it has heard, this sends nothing.
            batches.report_failure(context, name, runs[name], runs[name].error)
        if not converge or batches.why_due(context, name, runs):
            for before in runs.keys() & pipeline.after:
                await_sinks(context, before, runs[before])
            batches.run_batch(context, name, runs)


def _settle(session: Session, name: str) -> None:
    run = session.home.state.runs.get(name)
    if run and run.state == "RUNNING":
        try:
            settled = await_caught_up(session.context, name, session.lab.file.pipelines[name], run)
        except JobFailedError as failure:
            streams.give_up(session.context, name, run, failure.error)
            raise
        if settled != run:
            session.context.remember(name, settled)
    elif not run or run.state != "COMPLETED":
        session.context.progress.warn(
            f"{name} is not running, so its output may lag. `lab run {name}` starts it."
        )


@contextmanager
def ending_clients(session: Session) -> Iterator[None]:
    """No client of an earlier command runs into the block, and none of this one outlives it."""

    def end() -> None:
        session.runtime.stop_clients()
        commands = command.commands_of(session.home.path)
        # Another command's producer is under the producer's own lock.
        producer = session.lab.file.producer
        commands.stop(
            [
                name
                for name, record in commands.records().items()
                if name != producer or record.parent == os.getpid()
            ],
            grace_s=2,
        )

    end()
    try:
        yield
    except BaseException:
        session.runtime.close()
        end()
        raise


def run_pipelines(settings: Settings, names: Sequence[str], progress: Progress) -> None:
    with running_session(settings, progress) as session:
        ordered = session.lab.in_order(names)
        require_running(session.runtime, session.stack.services)
        # A pipeline's jars may have changed since `lab up`, and a server that loads them is then restarted.
        fetch(session.runtime.cache, session.stack.artifacts, progress)
        session.runtime.prepare(progress)
        with ending_clients(session):
            supervisor = Supervisor(session)
            run_steps(supervisor.steps(), supervisor.watch)
            interrupted = supervisor.interrupted & session.lab.file.pipelines.keys()
            run_steps(pipeline_steps(session, {*ordered, *interrupted}, converge=False), supervisor.watch)
        await_relay(session.context.endpoints.journal)


def stop_pipelines(settings: Settings, names: Sequence[str], progress: Progress) -> None:
    with running_session(settings, progress) as session:
        ordered = session.lab.in_order(names)
        for name in ordered:
            if not is_streaming(session.lab.file.pipelines[name]):
                raise InputError(
                    f"{name} is a batch job, which ends by itself.", "Name a streaming pipeline."
                )
        require_running(session.runtime, ["journal"])
        stop_jobs(session.home, ordered, progress)
        await_relay(session.context.endpoints.journal)


def stop_jobs(home: Home, names: Collection[str], progress: Progress) -> None:
    """Needs no lab file."""
    state = home.state

    def stop(name: str) -> None:
        home.remember_run(name, batches.abandon(state.own_endpoints, name, state.runs[name]))
        progress.say(f"Stopped {name}")

    running = [name for name in names if name in state.runs and state.runs[name].state == "RUNNING"]
    run_steps({name: Step(functools.partial(stop, name)) for name in running})


def produce_more(settings: Settings, arguments: Sequence[str], progress: Progress) -> None:
    with open_session(settings, progress) as session:
        require_running(session.runtime, {"kafka"} & set(session.stack.services))
        producing.produce(session, arguments)


@contextmanager
def running_session(settings: Settings, progress: Progress) -> Iterator[Session]:
    home = Home(settings.home)
    home.state  # noqa: B018 - fails, before a lock makes the folder, if there is no lab
    with home.locked(progress), open_session(settings, progress) as session:
        yield session


def stop_jobs_if_possible(home: Home, names: Collection[str], progress: Progress) -> None:
    """A job whose server or journal is dead must not keep the others, or the servers, from being stopped."""

    def stop(name: str) -> None:
        try:
            stop_jobs(home, [name], progress)
        except ServiceError as error:
            progress.warn(f"Could not stop {name} in good order: {error.cause}")

    run_steps({name: Step(functools.partial(stop, name)) for name in names})
