"""Run the journal alone, for the events of a job that is not part of a lab."""

import os
import subprocess
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import msgspec

from lab.components import BACKEND
from lab.core.errors import CheckError, InputError
from lab.core.files import replacing
from lab.core.waiting import DeadlineError, NotYet, wait_for
from lab.journal.client import JournalClient
from lab.journal.store import Store
from lab.web.server import Server, Settings

# What would send the events elsewhere or nowhere, or hand the journal a key that is not meant for it.
_OVERRIDDEN = ("OPENLINEAGE_URL", "OPENLINEAGE_ENDPOINT", "OPENLINEAGE_API_KEY", "OPENLINEAGE_DISABLED")
_TRANSPORT = "OPENLINEAGE__TRANSPORT"
_QUIET_S = 0.3
_FIRST_EVENT_S = 2.0
_OPEN_RUN_S = 2.0
_LONGEST_WAIT_S = 30.0


@dataclass(frozen=True)
class Capture:
    """A capture is a running journal with a store of its own."""

    client: JournalClient
    _store: Store

    @property
    def url(self) -> str:
        return self.client.url

    def environment(self, base: Mapping[str, str]) -> dict[str, str]:
        """Return `base`, changed so that the official Python and Java clients post here."""
        kept = {
            name: value
            for name, value in base.items()
            if name not in _OVERRIDDEN and not name.startswith(_TRANSPORT)
        }
        bypassed = ",".join(filter(None, (base.get("no_proxy") or base.get("NO_PROXY"), "127.0.0.1")))
        return kept | {
            "OPENLINEAGE_URL": self.url,
            # Spark's and Flink's listeners do not read OPENLINEAGE_URL.
            f"{_TRANSPORT}__TYPE": "http",
            f"{_TRANSPORT}__URL": self.url,
            **dict.fromkeys(("NO_PROXY", "no_proxy"), "*" if bypassed.startswith("*,") else bypassed),
        }

    def settle(self) -> bool:
        """Wait for the last event, since a listener's JVM can outlive the program that started it.

        Returns False if events were still arriving after 30 s.
        """
        seen, since = -1, 0.0

        def quiet() -> None:
            nonlocal seen, since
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
        return True


@contextmanager
def capturing() -> Iterator[Capture]:
    """Run a journal on a free loopback port, in this process. Its events are gone afterwards."""
    with tempfile.TemporaryDirectory(prefix="lab-capture-") as folder:
        server = Server(Settings(store=Path(folder) / "journal.db"))
        with server.in_background():
            yield Capture(JournalClient(server.url), server.journal.store)


@dataclass(frozen=True)
class Captured:
    events: int
    warnings: tuple[str, ...]


def capture_command(command: Sequence[str], output: Path) -> Captured:
    """Save the command's events as JSON Lines, as they were received; a failed command's too."""
    if output.exists() and not output.is_file():
        raise InputError(f"{output} is not an ordinary file.", "Name a file for --output.")
    # Opened first, so that a path that cannot be written is known before a long job runs.
    with replacing(output) as stream, capturing() as capture:
        exit_code = _run(command, capture.environment(os.environ))
        warnings = [] if capture.settle() else ["Events were still arriving; the later ones are not saved."]
        count = 0
        for event in capture.client.events(repaired=False):
            stream.write(msgspec.json.encode(event) + b"\n")
            count += 1
        warnings += [
            f"Event {held.sequence} of {held.job} would be held back from {BACKEND.title}: {held.reason}."
            for held in capture.client.status().held_back
        ]
    # The file is replaced even when empty: an earlier capture must not pass for this one.
    if exit_code:
        ending = f"was killed by signal {-exit_code}" if exit_code < 0 else f"exited with {exit_code}"
        raise CheckError(f"{command[0]} {ending}.", f"The events up to then ({count}) are in {output}.")
    if not count:
        raise CheckError(
            f"{command[0]} sent no OpenLineage event.",
            "Turn on its listener, and remove any OpenLineage transport from its own settings.",
        )
    return Captured(count, tuple(warnings))


def _run(command: Sequence[str], environment: Mapping[str, str]) -> int:
    try:
        return subprocess.run(command, env=environment, check=False).returncode
    except OSError as error:
        raise InputError(
            f"Cannot run {command[0]}: {error.strerror}.", "Check the command after `--`."
        ) from None
