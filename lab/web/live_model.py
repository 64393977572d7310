"""Keep the page's model of the journal current. It folds the working set, and only when someone looks."""

import threading
import time
from pathlib import Path

from lab.components import BACKEND
from lab.core.errors import LabError
from lab.journal.documents import subject_of
from lab.journal.replay import Replay
from lab.journal.store import Store
from lab.lineage.contracts.contract import Contract, load_contract
from lab.lineage.model.fold import graph_of
from lab.lineage.model.graph import Name
from lab.lineage.model.history import History
from lab.lineage.model.sources import Lineage
from lab.report.page.model import page_model
from lab.report.page.raw_events import RawEvents
from lab.report.picture import Node

# With no new event, a dataset can still go stale.
_RECHECK_S = 10
_HELD_BACK_SHOWN = 5


def _node(is_job: bool, name: Name) -> Node:
    return Node("job" if is_job else "dataset", name)


class LiveModel:
    """Threads may share one model."""

    def __init__(self, store: Store, contract_path: Path | None, proof_path: Path | None = None) -> None:
        self._store, self._contract_path, self._proof_path = store, contract_path, proof_path
        self._lock = threading.Lock()
        self._contract: Contract | None = None
        self._contract_problems: list[str] = []
        self._contract_changed_ns: int | None = None
        self._model, self._recheck_at_s = "", 0.0
        self._start_over()

    def now(self) -> str:
        with self._lock:
            if self._reload_contract() or self._replay.outdated:
                self._start_over()
            if self._catch_up() or time.monotonic() >= self._recheck_at_s:
                self._model = self._build()
                self._recheck_at_s = time.monotonic() + _RECHECK_S
            return self._model

    def _start_over(self) -> None:
        self._renames = self._contract.rename if self._contract else ()
        self._replay, self._history, self._raw = (
            Replay(self._store, BACKEND),
            History(renames=self._renames),
            RawEvents(),
        )
        self._raw.counts.update({_node(*subject): count for subject, count in self._replay.base.counts})
        self._held_back: list[str] = []
        self._recheck_at_s = time.monotonic()

    def _reload_contract(self) -> bool:
        """Tell whether the file has changed. People edit a contract while they watch the page."""
        if self._contract_path is None:
            return False
        try:
            changed_ns = self._contract_path.stat().st_mtime_ns
        except OSError:
            changed_ns = 0
        if changed_ns == self._contract_changed_ns:
            return False
        self._contract_changed_ns = changed_ns
        try:
            self._contract, self._contract_problems = load_contract(self._contract_path), []
        except LabError as error:
            self._contract, self._contract_problems = None, [f"The contract was not checked. {error}"]
        return True

    def _catch_up(self) -> bool:
        before = self._replay.sequence
        for received, outcome in self._replay.advance():
            if outcome.event:
                self._history.add([outcome.event])
                self._raw.add(outcome.event, received.body, outcome.repairs)
                if received.sequence <= self._replay.base.horizon:
                    # The working set's counts include this event already.
                    self._raw.counts[_node(*subject_of(outcome.event))] -= 1
            elif held := outcome.held_back:
                self._held_back.append(f"Event {held.sequence} of {held.job} was held back: {held.reason}")
        return self._replay.sequence != before

    def _build(self) -> str:
        lineage = Lineage(graph_of(self._history), "journal", lambda: self._history, renames=self._renames)
        notices = self._contract_problems + self._held_back[-_HELD_BACK_SHOWN:]
        # Before the first event everything is missing, and saying so would help nobody.
        contract = self._contract if self._history.event_count else None
        return page_model(lineage, contract, self._raw, self._proof_path, notices)
