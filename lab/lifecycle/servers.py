"""Start servers, wait until they answer, and notice when they die."""

import functools
import threading
from collections.abc import Collection

from lab.components import COMPONENTS
from lab.components.command.engine import commands_of
from lab.core.component import server_named
from lab.core.errors import ServiceError
from lab.core.programs import last_lines
from lab.core.progress import Progress
from lab.core.steps import Step
from lab.core.waiting import DeadlineError, wait_for
from lab.lifecycle.health import READY_TIMEOUT_S, hung_servers, should_answer, silent_servers
from lab.lifecycle.home import Home, State
from lab.lifecycle.run_records import runner_of
from lab.lifecycle.session import Session
from lab.runtimes.runtime import Runtime

# A server that has answered before gets this long to do so again, as after a pause for garbage.
_HUNG_AFTER_S = 15


class Supervisor:
    """The supervisor starts servers, and watches those that it has started or found running."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._started: set[str] = set()
        self._found = session.runtime.instances()
        # The streaming pipelines whose server it has restarted, since that server's settings had changed.
        self.interrupted: set[str] = set()
        self._at_work = {name: threading.Lock() for name in session.stack.services}
        self._closed = False

    def steps(self, names: Collection[str] | None = None) -> dict[str, Step]:
        """Return a step of each server's name, which ends when the server is ready."""
        services = self._session.stack.services
        chosen = [name for name in services if names is None or name in names]
        for name in chosen:
            self._session.context.progress.status("server", name, "waiting")
        return {
            name: Step(functools.partial(self._bring_up, name), {*services[name].needs} & {*chosen})
            for name in chosen
        }

    def new_workers(self) -> set[str]:
        """Return the servers with a master that do not run yet, and so cannot take a job and then restart."""
        services = self._session.stack.services
        return {name for name, each in services.items() if each.master and name not in self._found}

    def watch(self) -> None:
        started = list(self._started)
        instances = self._session.runtime.instances()
        for name in started:
            instance = instances.get(name)
            if not instance or not instance.alive:
                raise _failure(
                    self._session.runtime, name, f"{name} {instance.exit_reason if instance else 'is gone'}."
                )

    def close(self) -> None:
        """Give up on the servers that are not ready, and return when no step writes to the home any more."""
        self._closed = True
        for lock in self._at_work.values():
            with lock:
                pass

    def _bring_up(self, name: str) -> None:
        with self._at_work[name]:
            self._require_open()
            self._session.context.progress.status("server", name, "starting")
            self._start(name)
            self._session.context.progress.status("server", name, "ready")

    def _require_open(self) -> None:
        if self._closed:
            raise ServiceError("The command is ending.")

    def _start(self, name: str) -> None:
        session = self._session
        probe = session.stack.services[name].probe
        port = session.home.state.ports[probe.port]
        before = self._found.get(name)
        session.runtime.start(name)
        state, kept = session.home.state, session.runtime.instances().get(name)
        is_due = kept is not None and kept == before and should_answer(state, name, kept)
        if is_due and _stop_if_silent(state, session.runtime, [name], session.context.progress):
            session.runtime.start(name)
        self._started.add(name)

        def answers() -> None:
            self._require_open()
            probe.ask(port)

        try:
            wait_for(f"{name} to answer", answers, timeout_s=READY_TIMEOUT_S, interval_s=0.15)
        except DeadlineError as error:
            raise _failure(session.runtime, name, error.cause) from None
        instance = session.runtime.instances().get(name)
        if instance:
            session.home.remember_answer(name, instance.incarnation)
        if instance != before:
            session.context.progress.say(f"{name} is ready")
            if before and before.alive:
                self._note_interruptions(name, before.incarnation)

    def _note_interruptions(self, server: str, incarnation: str) -> None:
        """Mark the jobs of a restarted server, which would otherwise be taken to have died with it."""
        runner = runner_of(self._session, None)
        for name, run in self._session.home.state.runs.items():
            if (runner.engine_of(name, run).server, run.host, run.state) == (server, incarnation, "RUNNING"):
                runner.note(name, interrupted=True)
                self.interrupted.add(name)


def stop_hung_servers(state: State, runtime: Runtime, progress: Progress) -> None:
    """Stop the servers that have ceased to answer, so that they are started again."""
    if suspects := hung_servers(state, runtime.instances()):
        progress.say(f"No answer from {', '.join(suspects)}. Waiting {_HUNG_AFTER_S} s more")
        _stop_if_silent(state, runtime, suspects, progress)


def _stop_if_silent(state: State, runtime: Runtime, names: Collection[str], progress: Progress) -> bool:
    if hung := silent_servers(state, names, _HUNG_AFTER_S):
        progress.say(f"Restarting {', '.join(hung)}, for want of an answer")
        runtime.stop(hung)
    return bool(hung)


def end_clients(home: Home, runtime: Runtime) -> None:
    runtime.stop_clients()
    commands = commands_of(home.path)
    commands.stop(commands.records(), grace_s=2)


def stop_orphans(session: Session) -> None:
    """Stop the servers whose master has died, so that they start afresh with it."""
    alive = {name for name, instance in session.runtime.instances().items() if instance.alive}
    services = session.stack.services
    session.runtime.stop([name for name in alive if services[name].master not in (None, *alive)])


def _failure(runtime: Runtime, name: str, cause: str) -> ServiceError:
    tail = last_lines(runtime.log(name)) or "  | (it is empty)"
    return ServiceError(
        f"{cause} The end of its log:\n{tail}", f"See `lab logs {name}`; `lab up` starts it again."
    )


def require_running(runtime: Runtime, names: Collection[str]) -> None:
    instances = runtime.instances()
    if not any(instance.alive for instance in instances.values()):
        raise ServiceError("The lab is not running.", "Start it with `lab up`.")
    for name in names:
        if name not in instances:
            raise ServiceError(f"{name} is not running.", "Start it with `lab up`.")
        if not instances[name].alive:
            raise _failure(runtime, name, f"{name} {instances[name].exit_reason}.")


def stop_servers(runtime: Runtime, names: Collection[str]) -> None:
    last = [name for name in names if (server := server_named(COMPONENTS, name)) and server.stops_last]
    runtime.stop([name for name in names if name not in last])
    runtime.stop(last)
