"""A purged lab's jobs may hold something in an outside server, which deleting the home does not free."""

from dataclasses import replace

from lab.components import COMPONENTS
from lab.core.component import engines_of
from lab.core.endpoints import Endpoints
from lab.core.errors import LabError
from lab.core.progress import Progress
from lab.definition.settings import Settings
from lab.lifecycle.home import State
from lab.lifecycle.session import lab_of, stack_of


def release_leftovers(settings: Settings, state: State, progress: Progress) -> None:
    """Free it or say how to, since nothing may keep a lab from being purged."""
    engines = engines_of(COMPONENTS)
    for name, run in state.runs.items():
        engine, ref = engines.get(run.engine), run.ref(name)
        if engine and (advice := engine.release_by_hand(state.own_endpoints, ref)):
            try:
                engine.release(_with_outside_servers(settings, state), ref)
            except LabError as error:
                progress.warn(f"Could not clean up after {name}: {error.cause} {advice}")


def _with_outside_servers(settings: Settings, state: State) -> Endpoints:
    """Only the lab file leads to their credentials."""
    stack = stack_of(lab_of(state), settings, state)
    named = stack.endpoints(lambda service: "127.0.0.1", lambda port: 0, from_container=False).by_component
    outside = {name: each for name, each in named.items() if name in stack.outside}
    return replace(state.own_endpoints, by_component={**outside, **state.own_endpoints.by_component})
