"""Tell a server that hangs from one that is slow to start."""

import time
from collections.abc import Callable, Collection, Mapping
from concurrent.futures import ThreadPoolExecutor

from lab.components import COMPONENTS
from lab.core.component import server_named
from lab.core.errors import ServiceError
from lab.core.waiting import DeadlineError, wait_for
from lab.lifecycle.home import State
from lab.runtimes.runtime import Instance

READY_TIMEOUT_S = 180
# Long enough for a second request, so that one slow answer on a busy machine fails nothing.
_ANSWER_PATIENCE_S = 6
_WATCH_INTERVAL_S = 3


def should_answer(state: State, name: str, instance: Instance) -> bool:
    """Tell whether a server has answered since it started, or has had all the time that a start gets."""
    return instance.alive and (
        state.answered.get(name) == instance.incarnation or time.time() - instance.started_s > READY_TIMEOUT_S
    )


def answers(state: State, name: str, patience_s: float = 0) -> bool:
    server = server_named(COMPONENTS, name)
    if server is None or server.probe.port not in state.ports:
        return True
    port = state.ports[server.probe.port]
    try:
        wait_for(f"{name} to answer", lambda: server.probe.ask(port), timeout_s=patience_s, interval_s=0.5)
    except DeadlineError:
        return False
    return True


def silent_servers(state: State, names: Collection[str], patience_s: float = 0) -> list[str]:
    with ThreadPoolExecutor(16) as pool:
        answered = pool.map(lambda name: answers(state, name, patience_s), names)
        return [name for name, has_answered in zip(names, answered, strict=True) if not has_answered]


def hung_servers(state: State, instances: Mapping[str, Instance]) -> list[str]:
    """Return those that should answer and do not, unless the death of one that they need explains it."""
    alive = {name for name, instance in instances.items() if instance.alive}
    due = [
        name
        for name, instance in instances.items()
        if should_answer(state, name, instance) and _relied_on(name) <= alive
    ]
    return silent_servers(state, due)


def watch_answers(state: State, names: Collection[str]) -> Callable[[], None]:
    """Return a function that fails if a server does not answer. It may be called often, and asks seldom."""
    due_s = 0.0

    def watch() -> None:
        nonlocal due_s
        if time.monotonic() >= due_s:
            _require_answering(state, names)
            due_s = time.monotonic() + _WATCH_INTERVAL_S

    return watch


def _require_answering(state: State, names: Collection[str]) -> None:
    silent = silent_servers(state, names, _ANSWER_PATIENCE_S)
    if causes := [name for name in silent if _relied_on(name).isdisjoint(silent)]:
        raise ServiceError(
            " ".join(f"{name} is running, but does not answer." for name in causes),
            f"See `lab logs {causes[0]}`. `lab up` restarts a server that hangs.",
        )


def _relied_on(name: str) -> set[str]:
    server = server_named(COMPONENTS, name)
    return set(filter(None, (server.master, *server.needs))) if server else set()
