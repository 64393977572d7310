"""The runs of a home: where their records are stored, and the runner that works on them."""

from msgspec.structs import asdict

from lab.components import COMPONENTS
from lab.core.component import engines_of
from lab.core.progress import Progress
from lab.journal.client import JournalClient
from lab.lifecycle.home import Home, read_versioned, write_versioned
from lab.lifecycle.session import Session
from lab.runs.lineage import RunLineage
from lab.runs.record import Ledger, Remembered, RunRecord
from lab.runs.runner import Runner

LEDGER_FILE = "producer.json"
PRODUCER_LOCK_FILE = "producer.lock"


def read_ledger(home: Home) -> Ledger:
    return read_versioned(home.path / LEDGER_FILE, Ledger) or Ledger()


class HomeRecords:
    """The producer's record is in its ledger, and every other pipeline's in the home's state."""

    def __init__(self, home: Home, producer: str | None) -> None:
        self._home, self._producer = home, producer

    def read(self, name: str) -> Remembered:
        if name == self._producer:
            return read_ledger(self._home).remembered()
        return Remembered(self._home.state.runs.get(name))

    def write(self, name: str, remembered: Remembered) -> None:
        if name == self._producer:
            write_versioned(self._home.path / LEDGER_FILE, Ledger(**asdict(remembered), pipeline=name))
        else:
            self._home.remember_run(name, remembered.run)

    def retire(self, name: str, run: RunRecord) -> None:
        self._home.remember_retired(name, run)


def runner_of(session: Session, producer: str | None) -> Runner:
    """`producer` is the name whose record is in the ledger."""
    context = session.context

    def servers() -> dict[str, str]:
        instances = session.runtime.instances()
        return session.home.state.outside_servers | {
            name: instances[name].incarnation if name in instances else "" for name in session.stack.services
        }

    return Runner(
        HomeRecords(session.home, producer),
        engines_of(session.lab.components),
        context.endpoints,
        RunLineage(JournalClient(context.endpoints.journal), context.endpoints.namespace),
        servers,
        context.progress,
        context,
    )


def runner_without_lab_file(home: Home, progress: Progress) -> Runner:
    """It can follow and stop jobs, whether the lab file is whole or not."""
    state = home.state
    endpoints = state.own_endpoints
    lineage = RunLineage(JournalClient(endpoints.journal), state.namespace)
    servers = dict.fromkeys((*state.urls, *state.outside_servers), "")
    return Runner(
        HomeRecords(home, None), engines_of(COMPONENTS), endpoints, lineage, lambda: servers, progress
    )
