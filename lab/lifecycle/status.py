"""`lab status` and `lab logs` show what a lab is doing."""

import contextlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Literal

import msgspec

from lab.components import COMPONENTS
from lab.core.component import engines_of
from lab.core.errors import InputError, ServiceError
from lab.definition.settings import Settings
from lab.lifecycle.health import answers, should_answer
from lab.lifecycle.home import LOCK_FILE, Home, State
from lab.lifecycle.origin import is_copy
from lab.lifecycle.session import runtime_of
from lab.lineage.model.graph import RunState
from lab.runs.record import RunRecord
from lab.runtimes.logs import read_tail
from lab.runtimes.runtime import Instance

ServerState = Literal["running", "starting", "unresponsive", "dead", "stopped"]


class ServerStatus(msgspec.Struct, frozen=True):
    """`starting` has yet to answer, `unresponsive` has ceased to, and `dead` ended without being stopped."""

    state: ServerState
    url: str
    pid: int | None = None
    container: str | None = None


class PipelineStatus(msgspec.Struct, frozen=True):
    """RESTARTING is a job that keeps failing, or has not got over its last failure."""

    state: RunState | Literal["RESTARTING"]


class Status(msgspec.Struct, frozen=True):
    home: str
    runtime: str | None = None
    lineage: str | None = None
    services: dict[str, ServerStatus] = {}
    pipelines: dict[str, PipelineStatus] = {}


def status(settings: Settings) -> Status:
    home = Home(settings.home)
    state = home.read()
    if state is None:
        return Status(str(settings.home))
    # The processes that a copy has records of are the original's.
    instances = {} if is_copy(home, state) else runtime_of(settings, state).instances()
    with ThreadPoolExecutor(16) as pool:
        services = dict(
            zip(
                state.urls,
                pool.map(lambda name: _server(state, name, instances.get(name)), state.urls),
                strict=True,
            )
        )
        pipelines = pool.map(lambda name: _pipeline(state, name, state.runs[name], services), state.runs)
        return Status(
            str(settings.home),
            state.runtime,
            state.lineage,
            services,
            dict(zip(state.runs, pipelines, strict=True)),
        )


def _server(state: State, name: str, instance: Instance | None) -> ServerStatus:
    url = state.urls[name]
    if instance is None:
        return ServerStatus("stopped", url)
    if not instance.alive:
        return ServerStatus("dead", url, container=instance.container)
    silent: ServerState = "unresponsive" if should_answer(state, name, instance) else "starting"
    return ServerStatus("running" if answers(state, name) else silent, url, instance.pid, instance.container)


def _pipeline(state: State, name: str, run: RunRecord, services: dict[str, ServerStatus]) -> PipelineStatus:
    engine = engines_of(COMPONENTS).get(run.engine)
    if run.state != "RUNNING" or not engine:
        return PipelineStatus(run.state)
    if not engine.server:
        # Such a job is known to run only while the command that waits for it does.
        is_awaited = state.home is None or Home(Path(state.home)).is_locked(LOCK_FILE)
        return PipelineStatus("RUNNING" if is_awaited else "UNKNOWN")
    is_up = engine.server in services and services[engine.server].state == "running"
    if is_up or engine.server in state.outside_servers:
        with contextlib.suppress(ServiceError):
            job = engine.status(state.own_endpoints, run.ref(name))
            return PipelineStatus("RESTARTING" if job.restarting else job.state)
    return PipelineStatus("UNKNOWN")


def log_of(settings: Settings, name: str) -> str:
    state = Home(settings.home).state
    if name in state.urls:
        return runtime_of(settings, state).log(name)
    engine = engines_of(COMPONENTS).get(state.runs[name].engine) if name in state.runs else None
    server = engine.server if engine and engine.logs_in_server else name
    if server in state.outside_servers:
        raise InputError(
            f"The log of {name} is on the outside cluster.", f"See {state.outside_servers[server]}."
        )
    if engine and engine.server and engine.logs_in_server:
        return runtime_of(settings, state).log(engine.server)
    logs = {path.stem: path for path in (settings.home / "logs").glob("*.log")}
    if name not in logs:
        names = ", ".join(sorted({*state.urls, *state.runs, *logs}))
        raise InputError(f"There is no log of {name!r}.", f"Choose from: {names}.")
    return read_tail(logs[name])
