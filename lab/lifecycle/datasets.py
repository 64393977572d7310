"""Create the datasets that the lab file declares, and delete those that the lab created."""

import functools
from collections.abc import Iterator

from lab.core.component import Component
from lab.core.steps import Step, run_steps
from lab.lifecycle.session import Session


def creation_steps(session: Session) -> dict[str, Step]:
    """Return a step for each component that holds datasets, to be run beside those of the servers."""
    holders = dict(_holders(session))
    steps = {}
    for component, names in holders.items():
        needs = [
            *(
                server
                for each in (component.name, *component.needs)
                for server in session.stack.servers_of(each)
            ),
            *(f"create:{each.name}" for each in holders if each.name in component.needs),
        ]
        steps[f"create:{component.name}"] = Step(functools.partial(_create, session, component, names), needs)
    return steps


def create_datasets(session: Session) -> None:
    """Create what is missing on servers that are running already."""
    steps = creation_steps(session)
    run_steps({name: Step(step.action, steps.keys() & step.needs) for name, step in steps.items()})


def delete_datasets(session: Session) -> None:
    for component, names in _holders(session):
        for name in names:
            on_own_server = component.name not in session.stack.outside
            if on_own_server or _identity(session, component, name) in session.home.state.created:
                session.context.datasets[name].delete()
            else:
                session.context.progress.warn(
                    f"{name} is kept: it is on an outside server, and the lab did not create it. "
                    "If a job writes to it, empty it yourself, or the next run adds the same records again."
                )


def _holders(session: Session) -> Iterator[tuple[Component, list[str]]]:
    """Yield each component that holds datasets, with their names."""
    for component in session.lab.components:
        if names := [
            name for name, store in session.context.datasets.items() if type(store) in component.stores
        ]:
            yield component, names


def _create(session: Session, component: Component, names: list[str]) -> None:
    datasets = session.context.datasets
    if component.name not in session.stack.outside:
        for store in component.stores:
            store.prepare_own_server(datasets.clients)
    for name in names:
        if not datasets[name].exists():
            datasets[name].create(session.context.workers)
            session.home.remember_created(_identity(session, component, name))


def _identity(session: Session, component: Component, name: str) -> str:
    """Add an outside server's address, so that a lab file pointed elsewhere owns nothing there."""
    identity, server = session.context.datasets[name].identity, session.stack.outside.get(component.name)
    return f"{identity}@{server.url}" if server else identity
