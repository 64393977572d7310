"""Run the journal alone, for the events of a job that is not part of a lab."""

import os
import tempfile
import time
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import msgspec

from lab.components import BACKEND
from lab.core.errors import InputError
from lab.core.files import replacing, write_atomically
from lab.core.lineage_clients import client_settings, client_variables, is_diverting, users_files
from lab.core.waiting import DeadlineError, NotYet, wait_for
from lab.journal.client import JournalClient
from lab.journal.store import Store
from lab.lineage.wording import count, listed
from lab.report.lines import printable
from lab.web.child import noting_signals, run_child
from lab.web.server import Server, Settings

_QUIET_S = 0.3
_FIRST_EVENT_S = 2.0
_OPEN_RUN_S = 2.0
_LONGEST_WAIT_S = 30.0


@dataclass(frozen=True)
class Capture:
    """A capture is a running journal with a store of its own."""

    client: JournalClient
    _store: Store
    _folder: Path
    # OPENLINEAGE_CONFIG as it was before the `lineage` fixture set it.
    _users_choice: str

    @property
    def url(self) -> str:
        return self.client.url

    def environment(self, base: Mapping[str, str], working_folder: Path = Path()) -> dict[str, str]:
        """Return `base`, changed so that the official Python and Java clients post here."""
        # The key is not meant for the journal.
        kept = {
            name: value
            for name, value in base.items()
            if name != "OPENLINEAGE_API_KEY" and not is_diverting(name)
        }
        if Path(kept.get("OPENLINEAGE_CONFIG", "")).parent == self._folder:
            kept["OPENLINEAGE_CONFIG"] = self._users_choice
        settings = client_settings(self.url, users_files(kept, working_folder))
        file = self._folder / f"openlineage-{zlib.crc32(settings.encode()):x}.yml"
        write_atomically(file, settings)
        bypassed = ",".join(filter(None, (base.get("no_proxy") or base.get("NO_PROXY"), "127.0.0.1")))
        direct = dict.fromkeys(("NO_PROXY", "no_proxy"), "*" if bypassed.startswith("*,") else bypassed)
        return kept | client_variables(self.url, file) | direct

    def settle(self, signals: Sequence[int] = ()) -> bool:
        """Wait for the last event, since a listener's JVM can outlive the program that started it.

        Returns False if events were still arriving after 30 s, or when `signals` got an entry.
        """
        seen, since = -1, 0.0
        earlier_signals = len(signals)

        def quiet() -> None:
            nonlocal seen, since
            if len(signals) > earlier_signals:
                return
            if self._store.last_sequence != seen:
                seen, since = self._store.last_sequence, time.monotonic()
            silence_s = time.monotonic() - since
            if silence_s < (_QUIET_S if seen else _FIRST_EVENT_S):
                raise NotYet
            if silence_s < _OPEN_RUN_S and any(run.state == "RUNNING" for run in self.client.runs()):
                raise NotYet

        try:
            wait_for("the last event", quiet, timeout_s=_LONGEST_WAIT_S, interval_s=0.05)
        except DeadlineError:
            return False
        return len(signals) == earlier_signals


@contextmanager
def capturing() -> Iterator[Capture]:
    """Run a journal on a free loopback port, in this process. Its events are gone afterwards."""
    with tempfile.TemporaryDirectory(prefix="lab-capture-") as folder:
        server = Server(Settings(store=Path(folder) / "journal.db"))
        with server.in_background():
            chosen = os.environ.get("OPENLINEAGE_CONFIG", "")
            yield Capture(JournalClient(server.url), server.journal.store, Path(folder), chosen)


@dataclass(frozen=True)
class Captured:
    events: int
    warnings: tuple[str, ...]
    exit_code: int
    # The signal that `lab capture` itself received.
    interrupted_by: int | None


def capture_command(command: Sequence[str], output: Path) -> Captured:
    """Save the command's events as JSON Lines, as they were received, even if it fails or is interrupted."""
    if output.exists() and not output.is_file():
        raise InputError(f"{output} is not an ordinary file.", "Name a file for --output.")
    # Opened first, so that a path that cannot be written is known before a long job runs.
    # It is replaced even when empty: an earlier capture must not pass for this one.
    with noting_signals() as signals, replacing(output) as stream, capturing() as capture:
        exit_code = run_child(command, capture.environment(os.environ), signals)
        is_whole = capture.settle(signals)
        warnings = [] if is_whole else ["Events were still arriving; the later ones are not saved."]
        saved = 0
        for event in capture.client.events(repaired=False):
            stream.write(msgspec.json.encode(event) + b"\n")
            saved += 1
        warnings += [
            f"Event {held.sequence} of {held.job} would be held back from {BACKEND.title}: {held.reason}."
            for held in capture.client.status().held_back
        ]
        if unended := [run.job.name for run in capture.client.runs() if run.state == "RUNNING"]:
            warnings.append(
                f"{count(len(unended), 'run')} never ended, so lineage may be missing: "
                f"{printable(listed(sorted(set(unended))))}."
            )
    return Captured(saved, tuple(warnings), exit_code, signals[0] if signals else None)
