"""A session puts a lab together from its home, its lab file and its runtime."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from lab.components import COMPONENTS
from lab.core.component import Plan
from lab.core.datasets import Datasets
from lab.core.endpoints import Endpoints
from lab.core.engine import Context
from lab.core.errors import InputError, ServiceError
from lab.core.progress import Progress
from lab.definition.lab import Lab, read_lab
from lab.definition.settings import Settings
from lab.lifecycle.home import Home, State
from lab.lifecycle.origin import require_in_place
from lab.lifecycle.outside import require_remembered_clusters
from lab.resources import JOBS
from lab.runtimes.environment import proxy_exemptions
from lab.runtimes.runtime import Runtime
from lab.runtimes.stack import Stack, plan_stack
from lab.runtimes.warm_clients import WarmClients

DEMO = JOBS / "lab.yaml"


@dataclass(frozen=True)
class Session:
    settings: Settings
    home: Home
    stack: Stack
    context: Context

    @property
    def lab(self) -> Lab:
        return self.context.lab

    @property
    def runtime(self) -> Runtime:
        return self.context.runtime


def load_lab(path: Path) -> Lab:
    return read_lab(path, COMPONENTS)


def lab_of(state: State) -> Lab:
    if state.file and not Path(state.file).exists():
        raise InputError(
            f"The lab file {state.file} does not exist.",
            "If it has moved, run `lab up --file` with its new path.",
        )
    return load_lab(Path(state.file) if state.file else DEMO).drilled(state.drill)


def plan_of(lab: Lab, settings: Settings, state: State) -> Plan:
    remembered = replace(
        settings,
        backend_jar=Path(state.backend_jar) if state.backend_jar else None,
        backend_url=state.backend_url,
        backend_ui_url=state.backend_ui_url,
    )
    return Plan(
        lab,
        remembered,
        lab_id=state.id,
        lineage=state.lineage,
        in_containers=state.runtime == "compose",
        with_images=state.backend_ui,
        workers=state.workers,
        long_run=state.long_run,
    )


def stack_of(lab: Lab, settings: Settings, state: State) -> Stack:
    return plan_stack(plan_of(lab, settings, state))


def runtime_of(settings: Settings, state: State, stack: Stack | None = None) -> Runtime:
    """Without a stack, the runtime can look at servers and stop them, but start none."""
    if state.runtime == "compose":
        from lab.runtimes.compose.runtime import ComposeRuntime

        return ComposeRuntime(settings, state.id, stack or Stack(), state.ports)
    from lab.runtimes.native.runtime import NativeRuntime

    return NativeRuntime(settings.home, settings.cache, stack or Stack(), state.ports)


def host_endpoints(stack: Stack, state: State) -> Endpoints:
    def port(name: str) -> int:
        if name not in state.ports:
            raise ServiceError(f"The lab file now needs {name}, which was never started.", "Run `lab up`.")
        return state.ports[name]

    return stack.endpoints(lambda service: "127.0.0.1", port, from_container=False)


@contextmanager
def open_session(settings: Settings, progress: Progress, lab: Lab | None = None) -> Iterator[Session]:
    home = Home(settings.home)
    state = home.state
    require_in_place(home, state)
    lab = lab or lab_of(state)
    stack = stack_of(lab, settings, state)
    require_remembered_clusters(state, stack)
    endpoints = host_endpoints(stack, state)
    # boto3 and pyiceberg take their proxies from the environment.
    os.environ.update(proxy_exemptions())
    datasets = Datasets(lab, endpoints)
    runtime = runtime_of(settings, state, stack)
    warm = WarmClients(runtime, home.path)
    context = Context(lab, home.path, runtime, endpoints, datasets, state.workers, progress, warm)
    try:
        yield Session(settings, home, stack, context)
    finally:
        datasets.close()
