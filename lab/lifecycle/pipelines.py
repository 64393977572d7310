"""Run and stop a lab's pipelines, in the order that `after` gives."""

import functools
import os
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager

from lab.artifacts.fetching import fetch
from lab.components import COMPONENTS
from lab.components.command.engine import commands_of
from lab.components.command.pipeline import CommandPipeline
from lab.core.component import engines_of
from lab.core.errors import InputError, ServiceError
from lab.core.progress import Progress
from lab.core.steps import Step, run_steps
from lab.definition.lab import Lab
from lab.definition.settings import Settings
from lab.lifecycle import producing
from lab.lifecycle.home import Home
from lab.lifecycle.lineage import await_relay
from lab.lifecycle.outside import outside_jobs
from lab.lifecycle.preflight import available_memory_mib
from lab.lifecycle.run_records import runner_of, runner_without_lab_file
from lab.lifecycle.servers import Supervisor, require_running
from lab.lifecycle.session import Session, open_session, runtime_of
from lab.lifecycle.shown_checks import outdate_checks
from lab.runs.catching_up import may_feed
from lab.runs.pipelines import Pipelines
from lab.runs.transitions import Wanted
from lab.runtimes.runtime import Runtime

_SPARE_MEMORY_MIB = 1024


def pipelines_of(session: Session, *, read_only: bool = False) -> Pipelines:
    return Pipelines(runner_of(session, session.lab.file.producer), session.context, read_only=read_only)


def pipeline_steps(
    session: Session,
    names: Collection[str],
    *,
    converge: bool,
    force: bool = False,
    first_batch: Sequence[str] = (),
    preparing: Collection[str] = (),
) -> dict[str, Step]:
    """`run:NAME` starts or runs a pipeline, and `settle:NAME` waits until a streaming one has caught up.

    With `converge` a batch runs only if it is due or `force` is given, and every streaming job is awaited.
    `preparing` names the steps, of the same call of `run_steps`, that start servers and create datasets.
    """
    lab, pipelines, progress = session.lab, pipelines_of(session), session.context.progress
    declared = lab.file.pipelines
    streams = [name for name, each in declared.items() if each.is_streaming]
    # Those that start without waiting for a stream, so that a stream can wait for them.
    early = set(names) - lab.waiting_for(streams)

    def run(name: str) -> None:
        progress.status("job", name, "starting" if name in streams else "running")
        if name == lab.file.producer:
            producing.produce(session, first_batch, only_first=converge)
        else:
            pipelines.run(name, force=force or not converge)
        progress.status("job", name, "running" if name in streams else "done")

    def settle(name: str, others: Collection[str]) -> None:
        run = pipelines.runner.records.read(name).run
        if run and run.state == "RUNNING":
            progress.status("job", name, "catching up")
            pipelines.streams.settle(name, others)
            if unseen := pipelines.blind_spot(name):
                progress.warn(unseen)
            progress.status("job", name, "running" if unseen else "caught up")
        elif not run or run.state != "COMPLETED":
            progress.warn(f"{name} is not running, so its output may lag. `lab run {name}` starts it.")
        else:
            progress.status("job", name, "done")

    def prepared(name: str) -> list[str]:
        component = next(each for each in lab.components if lab.engine_of(name) in each.engines)
        # A lab may have such a server without a dataset on it, whose creation would wait for it.
        used = [component, *(each for each in lab.components if each.only_where_used)]
        servers = ["journal", *(server for each in used for server in session.stack.servers_of(each.name))]
        # A server that was started for this lab's datasets is one that its jobs call.
        helpers = (each for each in lab.components if each.only_where_used and not each.engines)
        servers += [server for each in helpers for server in session.stack.servers_of(each.name)]
        # A run on another engine has to be ended there first.
        if last := pipelines.runner.records.read(name).run:
            servers.append(pipelines.runner.engine_of(name, last).server or "")
        return [step for step in preparing if step in servers or step.startswith("create:")]

    steps = {}
    for name in names:
        progress.status("job", name, "waiting")
        before = [f"settle:{each}" for each in declared[name].after if each in streams]
        before += [f"run:{each}" for each in declared[name].after if each in names]
        if name == lab.file.producer:
            # Else timing would decide which of its changes are captured, and which only show in a snapshot.
            before += [
                f"run:{each}" for each in early - lab.waiting_for([name]) if declared[each].captures_changes
            ]
        steps[f"run:{name}"] = Step(functools.partial(run, name), [*before, *prepared(name)])
    commands = [name for name in early if isinstance(declared[name], CommandPipeline)]
    awaited = {each for name in names for each in declared[name].after} | set(names if converge else ())
    for name in awaited.intersection(streams):
        writers = [each for each in streams if each in early or each not in names]
        writers = [each for each in writers if may_feed(declared[each], declared[name])]
        needs = [f"run:{each}" for each in (name, *commands, *writers) if each in names]
        steps[f"settle:{name}"] = Step(functools.partial(settle, name, writers), [*needs, *prepared(name)])
    late = [name for name in streams if name in names and name not in early]
    if converge and late:
        # What a stream that started late has written, the others have still to read.
        everything = list(steps)
        for name in streams:
            if name in names and any(
                may_feed(declared[each], declared[name]) for each in late if each != name
            ):
                steps[f"settle-again:{name}"] = Step(functools.partial(settle, name, streams), everything)
    return steps


@contextmanager
def ending_clients(session: Session) -> Iterator[None]:
    """End the clients of an earlier command before the block, and this one's if the block fails.

    Warm ones that are not at work stay, while the machine has room for them.
    """
    warm = session.context.warm_clients

    def end() -> None:
        idle = warm.idle() if warm else ()
        session.runtime.stop_clients(keep=[name for name in idle if name in session.lab.file.pipelines])
        commands = commands_of(session.home.path)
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
        if warm:
            warm.close()
        session.runtime.close()
        end()
        raise
    finally:
        if warm and warm.idle() and available_memory_mib() < _SPARE_MEMORY_MIB:
            session.runtime.stop_clients()


def run_pipelines(settings: Settings, names: Sequence[str], progress: Progress) -> None:
    with running_session(settings, progress) as session:
        ordered = session.lab.in_order(names)
        require_running(session.runtime, session.stack.services)
        # A pipeline's jars may have changed since `lab up`, and a server that loads them is then restarted.
        fetch(session.runtime.cache, session.stack.artifacts, progress)
        session.runtime.prepare(progress)
        stop_stranded_jobs(settings, session.lab, progress)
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
            if not session.lab.file.pipelines[name].is_streaming:
                raise InputError(
                    f"{name} is a batch job, which ends by itself.", "Name a streaming pipeline."
                )
        require_running(session.runtime, ["journal"])
        stop_jobs(session.home, ordered, progress)
        await_relay(session.context.endpoints.journal)


def stop_jobs(home: Home, names: Collection[str], progress: Progress) -> None:
    """Stop those of the pipelines that run. This needs no lab file."""
    state, runner = home.state, runner_without_lab_file(home, progress)

    def stop(name: str) -> None:
        runner.advance(name, Wanted("stopped"))
        if state.runs[name].state == "RUNNING":
            progress.say(f"Stopped {name}")

    run_steps({name: Step(functools.partial(stop, name)) for name in names if name in state.runs})


def produce_more(settings: Settings, arguments: Sequence[str], progress: Progress) -> None:
    with open_session(settings, progress) as session:
        servers = session.stack.services.values()
        require_running(session.runtime, [each.name for each in servers if each.takes_produced_data])
        producing.produce(session, arguments)


@contextmanager
def running_session(settings: Settings, progress: Progress) -> Iterator[Session]:
    home = Home(settings.home)
    home.state  # noqa: B018 - fails, before a lock makes the folder, if there is no lab
    with home.locked(progress), open_session(settings, progress) as session:
        outdate_checks(session)
        yield session


def stop_jobs_if_possible(home: Home, names: Collection[str], runtime: Runtime, progress: Progress) -> None:
    """Stop the jobs that can be reached. A dead server must not keep the others from being stopped."""
    alive = {name for name, instance in runtime.instances().items() if instance.alive}
    # A stopped server's port may be someone else's by now, so only live ones are spoken to.
    usable = {name for name, each in engines_of(COMPONENTS).items() if each.server in (None, *alive)}
    # A job on an outside cluster would outlive the lab, so it is stopped even if the journal is dead.
    outside = outside_jobs(home.state)
    runs = home.state.runs
    reachable = [
        name for name in names if name in outside or ("journal" in alive and runs[name].engine in usable)
    ]

    def stop(name: str) -> None:
        try:
            stop_jobs(home, [name], progress)
        except ServiceError as error:
            progress.warn(f"Could not stop {name} in good order: {error.cause}")
            if name in outside and home.state.runs[name].state == "RUNNING":
                progress.warn(f"{name} may still be running, {outside[name]}. Stop it there.")

    run_steps({name: Step(functools.partial(stop, name)) for name in reachable})


def stop_stranded_jobs(settings: Settings, lab: Lab, progress: Progress) -> None:
    """Stop the jobs whose pipeline has left the lab file or their engine, before any server changes.

    Their server may be dropped, or restarted without their plugins, and could then not stop them.
    """
    home, engines = Home(settings.home), {name: lab.engine_of(name).name for name in lab.file.pipelines}
    state = home.read()
    if state and (
        names := [name for name, run in state.runs.items() if run.host and run.engine != engines.get(name)]
    ):
        stop_jobs_if_possible(home, names, runtime_of(settings, state), progress)
