"""Create and seed the datasets that the lab file declares, and delete those that the lab created."""

import functools
from collections.abc import Collection, Iterator
from typing import Any

from lab.core.checks import Check
from lab.core.component import Component
from lab.core.progress import Progress
from lab.core.steps import Step, run_steps
from lab.definition.lab import Lab
from lab.lifecycle.home import Home
from lab.lifecycle.seeds import load_seed, read_seeds, seed_check, seeded
from lab.lifecycle.servers import require_running
from lab.lifecycle.session import Session


def check_datasets(lab: Lab, home: Home, progress: Progress) -> None:
    """Say what is wrong with the datasets and their seeds, before any server starts."""
    for name, spec in lab.file.datasets.items():
        for warning in lab.store_of(name).warnings(spec, lab):
            progress.warn(warning)
    read_seeds(lab, home, progress)


def creation_steps(session: Session, unseeded: Collection[str] = ()) -> dict[str, Step]:
    """Return a step for each component that holds datasets, to be run beside those of the servers."""
    holders = dict(_holders(session))
    steps = {}
    for component, names in holders.items():
        needs = [
            *_servers(session, component),
            *(f"create:{each.name}" for each in holders if each.name in component.needs),
        ]
        create = functools.partial(_create, session, component, names, unseeded)
        steps[f"create:{component.name}"] = Step(create, needs)
    return steps


def create_datasets(session: Session, unseeded: Collection[str] = ()) -> None:
    """Create what is missing on servers that are running already."""
    steps = creation_steps(session, unseeded)
    run_steps({name: Step(step.action, steps.keys() & step.needs) for name, step in steps.items()})


def delete_datasets(session: Session, kept: Collection[str] = ()) -> None:
    for component, names in _holders(session):
        for name in (each for each in names if each not in kept):
            if _may_delete(session, component, name):
                session.context.datasets[name].delete()
                session.home.remember_seed(_identity(session, component, name), None)
            else:
                session.context.progress.warn(
                    f"{name} is kept: it is on an outside server, and the lab did not create it. "
                    "If a job writes to it, empty it yourself, or the next run adds the same records again."
                )


def seed_checks(session: Session) -> list[Check]:
    return [
        seed_check(session, name, _identity(session, each, name), may_delete=_may_delete(session, each, name))
        for each, names in _holders(session)
        for name in names
        if name in seeded(session.lab)
    ]


def read_for_query(session: Session, name: str) -> Any:
    """Return a dataset as Arrow. The servers that do not hold it may be down."""
    component = next(each for each, names in _holders(session) if name in names)
    if servers := _servers(session, component):
        require_running(session.runtime, servers)
    return session.context.datasets[name].arrow()


def _servers(session: Session, component: Component) -> list[str]:
    components = (component.name, *component.needs, *component.calls)
    return [server for each in components for server in session.stack.servers_of(each)]


def _may_delete(session: Session, component: Component, name: str) -> bool:
    on_own_server = component.name not in session.stack.outside
    return on_own_server or _identity(session, component, name) in session.home.state.created


def _holders(session: Session) -> Iterator[tuple[Component, list[str]]]:
    """Yield each component that holds datasets, with their names."""
    for component in session.lab.components:
        if names := [
            name for name, store in session.context.datasets.items() if type(store) in component.stores
        ]:
            yield component, names


def _create(session: Session, component: Component, names: list[str], unseeded: Collection[str]) -> None:
    datasets = session.context.datasets
    if component.name not in session.stack.outside:
        for store in component.stores:
            store.prepare_own_server(datasets.clients)
    for name in names:
        identity = _identity(session, component, name)
        if not datasets[name].exists():
            # A folder that a job has emptied is not a new one.
            if datasets[name].exists_when_empty:
                session.home.remember_seed(identity, None)
            datasets[name].create(session.context.workers)
            session.home.remember_created(identity)
        if name in seeded(session.lab) and name not in unseeded:
            load_seed(session, name, identity, may_delete=_may_delete(session, component, name))


def _identity(session: Session, component: Component, name: str) -> str:
    """Add an outside server's address, so that a lab file pointed elsewhere owns nothing there."""
    identity, server = session.context.datasets[name].identity, session.stack.outside.get(component.name)
    return f"{identity}@{server.url}" if server else identity
