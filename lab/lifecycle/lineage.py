"""This module reads the lineage of the running lab."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from lab.components import BACKEND
from lab.core.errors import ServiceError
from lab.core.waiting import DeadlineError, NotYet, wait_for
from lab.definition.settings import Settings
from lab.journal.client import JournalClient
from lab.lifecycle.home import Home, LineageMode, State, shown_settings
from lab.lineage.model.graph import Graph

_RELAY_PATIENCE_S = 15


@dataclass(frozen=True)
class RunningLineage:
    store: LineageMode
    namespace: str
    contract: Path | None
    journal: JournalClient
    backend_url: str | None
    api_key: str | None

    def events(self, repaired: bool = True) -> Iterator[dict[str, Any]]:
        return self.journal.events(repaired)

    def graph(self) -> Graph | None:
        """Return the backend's graph, or None if the lab has only the journal."""
        if self.backend_url is None:
            return None
        await_relay(self.journal.url)
        return BACKEND.read_graph(self.backend_url, self.api_key)


def lineage_in(settings: Settings, state: State) -> RunningLineage:
    endpoints = state.own_endpoints
    return RunningLineage(
        store=state.lineage,
        namespace=state.namespace,
        contract=Path(state.contract) if state.contract else None,
        journal=JournalClient(endpoints.journal),
        backend_url=endpoints.url(BACKEND.name) if state.lineage == BACKEND.name else None,
        api_key=settings.api_key if state.backend_url else None,
    )


def running_lineage() -> RunningLineage:
    return _running({"journal", BACKEND.name}, "--from")


def running_journal() -> JournalClient:
    return _running({"journal"}, "--url").journal


def _running(servers: set[str], flag: str) -> RunningLineage:
    settings = shown_settings()
    home = Home(settings.home)
    state = home.read()
    if state is None:
        raise ServiceError(
            f"There is no lab in {settings.home}.", f"Start one with `lab up`, or name a source with {flag}."
        )
    from lab.lifecycle.health import watch_answers
    from lab.lifecycle.origin import is_copy, require_in_place
    from lab.lifecycle.servers import require_running
    from lab.lifecycle.session import runtime_of

    if is_copy(home, state):
        require_in_place(home, state)
    # A stopped lab's port may belong to another lab by now.
    require_running(runtime_of(settings, state), servers & set(state.urls))
    watch_answers(state, ["journal"])()
    return lineage_in(settings, state)


def await_relay(journal_url: str, patience_s: float = _RELAY_PATIENCE_S) -> None:
    """Give the backend time to get what the journal holds. Whatever is left is relayed later."""
    journal = JournalClient(journal_url)

    def relayed() -> None:
        status = journal.status()
        if status.pending and not status.relay_error:
            raise NotYet

    with contextlib.suppress(DeadlineError):
        wait_for("the relay", relayed, timeout_s=patience_s)
