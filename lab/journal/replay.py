"""Apply the repairs to a store's events, in order, and sum up the outcomes."""

import threading
from collections import Counter
from collections.abc import Iterator

from lab.core.backend import Backend
from lab.journal.documents import Document, datasets_of
from lab.journal.memory import Memory
from lab.journal.repairs import Outcome, repair
from lab.journal.spelling import map_addresses
from lab.journal.status import HeldBack, JournalStatus, RunSummary
from lab.journal.store import Store


def portable_events(store: Store) -> Iterator[Document]:
    """Yield the events with only their addresses mapped, so that they mean the same in another lab."""
    for received in store.read():
        event = received.event()
        for dataset in datasets_of(event):
            map_addresses(dataset, received.addresses)
        yield event


class Replay:
    """Keeps a reader's place in the store. Each `advance` goes on where the last one ended."""

    def __init__(self, store: Store, backend: Backend) -> None:
        self._backend = backend
        self.memory = Memory()
        self.sequence = 0
        self._store = store
        self._refusals = store.refusals

    @property
    def outdated(self) -> bool:
        """Tell whether the backend has since refused an event. That changes what follows, so start anew."""
        return self._refusals != self._store.refusals

    def advance(self) -> Iterator[Outcome]:
        for received in self._store.read(self.sequence):
            outcome = repair(received, self.memory, self._backend)
            self.memory.update(outcome.learned)
            self.sequence = received.sequence
            yield outcome


class Summary:
    """Sums up the store only when asked, which costs the writers nothing. Threads may share it."""

    def __init__(self, store: Store, backend: Backend) -> None:
        self._backend = backend
        self._store = store
        self._lock = threading.Lock()
        self._start_over()

    def status(self, *, relayed: int | None, relay_error: str | None) -> JournalStatus:
        with self._lock:
            self._catch_up()
            events = self._replay.sequence
            pending = 0 if relayed is None else events - relayed
            return JournalStatus(events, pending, relay_error, list(self._held_back), dict(self._repairs))

    def runs(self) -> list[RunSummary]:
        with self._lock:
            self._catch_up()
            return [
                RunSummary(run.id, run.job, run.state, run.flink_job_id, run.parent_id, run.first_sequence)
                for run in self._replay.memory.runs.values()
            ]

    def _start_over(self) -> None:
        self._replay = Replay(self._store, self._backend)
        self._held_back: list[HeldBack] = []
        self._repairs: Counter[str] = Counter()

    def _catch_up(self) -> None:
        if self._replay.outdated:
            self._start_over()
        for outcome in self._replay.advance():
            self._repairs.update(set(outcome.repairs))
            if outcome.held_back:
                self._held_back.append(outcome.held_back)
