"""Apply the repairs to a store's events, in order, and sum up the outcomes."""

import threading
from collections import Counter
from collections.abc import Iterable, Iterator

from lab.core.backend import Backend
from lab.journal.documents import Document, datasets_of
from lab.journal.memory import Memory
from lab.journal.repairs import Outcome, repair
from lab.journal.spelling import map_addresses
from lab.journal.status import HeldBack, JournalStatus, RunSummary
from lab.journal.store import Received, Store, WorkingSet


def repair_all(
    events: Iterable[Received], memory: Memory, backend: Backend, *, with_requests: bool = True
) -> Iterator[tuple[Received, Outcome]]:
    for received in events:
        outcome = repair(received, memory, backend, with_requests=with_requests)
        memory.update(outcome.learned)
        yield received, outcome


def portable(received: Received) -> Document:
    """Return the event with only its addresses mapped, so that it means the same in another lab."""
    event = received.event()
    for dataset in datasets_of(event):
        map_addresses(dataset, received.addresses)
    return event


def whole_history(store: Store, backend: Backend) -> Iterator[Document]:
    """Yield every repaired event, and the held-back ones too, without which a graph could lack a path."""
    for received, outcome in Replay(store, backend, WorkingSet()).advance():
        if outcome.event or outcome.held_back:
            yield outcome.event or portable(received)


class Replay:
    """Keeps a reader's place in the store. It starts from `base`, or else from the newest working set."""

    def __init__(self, store: Store, backend: Backend, base: WorkingSet | None = None) -> None:
        self._store = store
        self._backend = backend
        self._revision = store.revision
        self.base = base or store.working_set()
        self.memory = Memory()
        self.sequence = 0
        self._horizon = self.base.horizon

    @property
    def outdated(self) -> bool:
        """Tell whether to start anew: a refusal changes what follows, and a newer working set is smaller."""
        return self._revision != self._store.revision or self.base.horizon != self._store.horizon()

    def unread(self) -> Iterator[Received]:
        """Yield the events that follow the last call's. The caller adds to `memory` what it learns."""
        store = self._store
        for received in store.read_from(self.base, after=self.sequence):
            if self.sequence > self._horizon and store.horizon(self.sequence) > self._horizon:
                kept = store.working_set(self.sequence)
                self.memory.forget_runs({*kept.sequences, *range(kept.horizon, received.sequence)})
                self._horizon = kept.horizon
            self.sequence = received.sequence
            yield received

    def advance(self) -> Iterator[tuple[Received, Outcome]]:
        return repair_all(self.unread(), self.memory, self._backend)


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
            events = max(self._replay.sequence, self._replay.base.horizon)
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
        self._repairs: Counter[str] = Counter(self._replay.base.repairs)

    def _catch_up(self) -> None:
        if self._replay.outdated:
            self._start_over()
        for _, outcome in self._replay.advance():
            counted = self._replay.base.repairs if outcome.sequence <= self._replay.base.horizon else {}
            self._repairs.update(set(outcome.repairs).difference(counted))
            if outcome.held_back:
                self._held_back.append(outcome.held_back)
