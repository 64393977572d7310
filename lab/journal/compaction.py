"""Keep the store's working set small, and prune the history that lies outside it."""

import threading
from collections import Counter
from collections.abc import Iterable
from functools import partial

from lab.core.backend import Backend
from lab.core.errors import ServiceError
from lab.journal.documents import subject_of, time_of
from lab.journal.memory import Memory
from lab.journal.redundancy import needed, statement_of
from lab.journal.replay import repair_all
from lab.journal.store import Received, Store, StoreError, WorkingSet
from lab.lineage.model.graph import Graph, Name

_FEWEST_EVENTS = 500
_MOST_EVENTS = 5000
# A run may still send something just after its final event.
_RECENT_EVENTS = 200
_INTERVAL_S = 10


class Compactor:
    """Threads may share a compactor."""

    def __init__(self, store: Store, backend: Backend) -> None:
        self._store = store
        self._backend = backend
        self._lock = threading.RLock()
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, name="compactor", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        self._stopping.set()

    def catch_up(self) -> None:
        """Compact until the events after the working set are few, or fewer than those in it."""
        with self._lock:
            while not self._stopping.is_set():
                revision, base = self._store.revision, self._store.working_set()
                if self._store.last_sequence - base.horizon < max(_FEWEST_EVENTS, len(base.sequences)):
                    return
                horizon = min(self._store.last_sequence, _next_horizon(base))
                try:
                    self._store.save_working_set(self._compacted(base, horizon, _RECENT_EVENTS), revision)
                except StoreError:
                    # The writer reports a full disk, and the last working set still holds.
                    return

    def await_backlog(self) -> None:
        """Spare a reader the memory for a long history that has not been compacted yet."""
        if self._store.last_sequence > _next_horizon(self._store.working_set()):
            self.catch_up()

    def prune(self, before_s: float) -> int:
        """Delete the relayed events from before that time that the present does not need, and count them."""
        store = self._store
        with self._lock:
            revision, last = store.revision, store.last_sequence
            # The last event stays, since the numbering goes on from it.
            horizon = min(last - 1, store.relayed_sequence if store.forwards else last)
            young = (each for each in store.read(0, horizon) if time_of(each.event()).timestamp() >= before_s)
            horizon = next((each.sequence - 1 for each in young), horizon)
            if horizon <= 0:
                return 0
            kept = store.working_set(horizon - 1)
            while kept.horizon < horizon:
                kept = self._compacted(kept, min(horizon, _next_horizon(kept)), 0)
            # This cannot be undone, so it is checked against the whole history.
            shown = partial(self._graph, with_requests=True)
            if shown(store.read(0, last)) != shown(store.read_from(kept, last)):
                raise ServiceError(
                    "Nothing was pruned, since the graph would change: a later event refers to an old run.",
                    "Give another age.",
                )
            return store.delete_all_but(kept, revision)

    def _run(self) -> None:
        while not self._stopping.wait(_INTERVAL_S):
            try:
                self.catch_up()
            except Exception:
                # The store closes without waiting for this thread.
                if not self._stopping.is_set():
                    raise

    def _compacted(self, base: WorkingSet, horizon: int, recent: int) -> WorkingSet:
        from lab.lineage.model.fold import graph_of
        from lab.lineage.model.history import History

        memory, history, statements = Memory(), History(), []
        repairs, counts = Counter(base.repairs), Counter(dict(base.counts))
        kept = set()
        events = self._store.read_from(base, horizon)
        for received, outcome in repair_all(events, memory, self._backend, with_requests=False):
            if received.sequence > base.horizon:
                repairs.update(set(outcome.repairs))
            if outcome.held_back:
                kept.add(received.sequence)
            elif event := outcome.event:
                history.add([event])
                statements.append(statement_of(received.sequence, received.event(), event))
                counts[subject_of(event)] += outcome.sequence > base.horizon
        kept |= needed(statements, memory, horizon - recent)
        whole = graph_of(history)
        # The rules are a guess at what the fold needs, so the fold has the last word.
        if (graph := self._graph(self._store.read_these(sorted(kept)))) != whole:
            jobs = _differing_jobs(whole, graph)
            kept.update(each.sequence for each in statements if each.subject in jobs)
            if self._graph(self._store.read_these(sorted(kept))) != whole:
                kept.update(each.sequence for each in statements)
        return WorkingSet(horizon, sorted(kept), dict(repairs), list(counts.items()))

    def _graph(self, events: Iterable[Received], *, with_requests: bool = False) -> Graph:
        from lab.lineage.model.fold import fold

        outcomes = repair_all(events, Memory(), self._backend, with_requests=with_requests)
        return fold(each.event for _, each in outcomes if each.event)


def _next_horizon(base: WorkingSet) -> int:
    return base.horizon + max(_MOST_EVENTS, len(base.sequences))


def _differing_jobs(one: Graph, other: Graph) -> set[Name]:
    return (
        {job.id for job in set(one.jobs) ^ set(other.jobs)}
        | {edge.job for edge in set(one.edges) ^ set(other.edges)}
        | {edge.job for edge in set(one.column_edges) ^ set(other.column_edges)}
    )
