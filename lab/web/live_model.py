"""Keep the page's model of the journal current. It folds the working set, and only when someone looks."""

import threading
import time
from pathlib import Path

from msgspec.structs import replace

from lab.components import BACKEND
from lab.core.checks import Check
from lab.core.errors import LabError
from lab.journal.documents import Document, run_id_of, subject_of, type_of
from lab.journal.replay import Replay
from lab.journal.store import Store
from lab.lineage.contracts.contract import Contract, load_contract
from lab.lineage.model.fold import graph_of
from lab.lineage.model.graph import Name
from lab.lineage.model.history import History
from lab.lineage.model.renames import renamed
from lab.lineage.model.sources import Lineage
from lab.lineage.wording import count, moment
from lab.report.page.live import HeldEvent, Live
from lab.report.page.model import page_model
from lab.report.page.raw_events import RawEvents
from lab.report.picture import Node
from lab.web.data_results import RESULTS_FILE, DataResults, read_results

# With no new event, a dataset can still go stale.
_RECHECK_S = 10


def _node(is_job: bool, name: Name) -> Node:
    return Node("job" if is_job else "dataset", name)


def _may_change_data(event: Document) -> bool:
    """A stream's heartbeats go on whether or not rows arrive."""
    return bool(run_id_of(event)) and type_of(event) not in ("RUNNING", "OTHER")


class LiveModel:
    """Threads may share one model."""

    def __init__(self, store: Store, contract_path: Path | None, proof_path: Path | None = None) -> None:
        self._store, self._contract_path, self._proof_path = store, contract_path, proof_path
        self._lock = threading.Lock()
        self._contract: Contract | None = None
        self._contract_problems: list[str] = []
        self._contract_changed_ns: int | None = None
        self._model, self._recheck_at_s = "", 0.0
        self._live = Live()
        self._start_over()

    def now(self, relay_error: str | None = None) -> str:
        with self._lock:
            if self._reload_contract() or self._replay.outdated:
                self._start_over()
            has_news, live = self._catch_up(), self._beyond_events(relay_error)
            if has_news or live != self._live or time.monotonic() >= self._recheck_at_s:
                self._live = live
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
        self._held_back: list[HeldEvent] = []
        self._last_change = 0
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
            event = outcome.event or received.event()
            if _may_change_data(event):
                self._last_change = received.sequence
            if outcome.event:
                self._history.add([outcome.event])
                self._raw.add(outcome.event, received.body, outcome.repairs)
                if received.sequence <= self._replay.base.horizon:
                    # The working set's counts include this event already.
                    self._raw.counts[_node(*subject_of(outcome.event))] -= 1
            elif held := outcome.held_back:
                is_job, name = subject_of(event)
                name = renamed(name, self._renames)
                self._held_back.append(HeldEvent(held.sequence, name, is_job, held.job, held.reason))
        return self._replay.sequence != before

    def _beyond_events(self, relay_error: str | None) -> Live:
        waiting = count(max(self._replay.sequence - self._store.relayed_sequence, 0), "event")
        live = Live(
            tuple(self._held_back),
            f"Not in {BACKEND.title} yet: {waiting}. {relay_error}" if relay_error else "",
        )
        # The lab keeps both files in the journal's folder.
        results = read_results(self._proof_path.with_name(RESULTS_FILE)) if self._proof_path else None
        return self._with_data(live, results) if results else live

    def _with_data(self, live: Live, results: DataResults) -> Live:
        """Of results that may be out of date, only the failures are shown."""
        when = f"The data was checked at {moment(results.time_s)}"
        dated = [
            (Check(check.name, check.status, f"{check.detail}\n{when}.".lstrip()), name)
            for check, name in results.checks
        ]
        if not results.outdated and self._last_change <= results.events <= self._replay.sequence:
            return replace(live, data_checks=dated, rows=dict(results.rows))
        why = (
            f"{when}, and it may have changed since."
            if results.time_s
            else "The data has not been checked yet."
        )
        failed = [each for each in dated if each[0].status == "failed"]
        return replace(live, data_checks=failed, data_unchecked=f"{why} `lab up` checks it.")

    def _build(self) -> str:
        lineage = Lineage(graph_of(self._history), "journal", lambda: self._history, renames=self._renames)
        # Before the first event everything is missing, and saying so would help nobody.
        contract = self._contract if self._history.event_count else None
        return page_model(
            lineage, contract, self._raw, self._proof_path, self._contract_problems, live=self._live
        )
