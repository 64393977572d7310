"""A replay plays a recording into a lab that has no pipelines, in a home of its own."""

import math
import time
from collections.abc import Callable
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

import msgspec

from lab.core.checks import Verdict
from lab.core.files import write_atomically
from lab.core.progress import Progress
from lab.definition.settings import Settings
from lab.experiments.recording import Recording
from lab.experiments.schedule import schedule, shift_to_now
from lab.experiments.stepping import step_starts
from lab.lifecycle.choices import StartOptions
from lab.lifecycle.down import end_replay
from lab.lifecycle.home import Home, State, replay_settings
from lab.lifecycle.lineage import await_relay, lineage_in
from lab.lifecycle.lineage_checks import check_lineage
from lab.lifecycle.up import Outcome, up
from lab.lineage.contracts.contract import load_contract
from lab.runtimes.ports import steady_port

_RELAY_TIMEOUT_S = 30
_RELAY_TIMEOUT_S_PER_EVENT = 0.5


class Replay:
    """Creating a replay checks the recording. Nothing changes on disk until `start`.

    A `contract` takes the place of the recording's own.
    """

    def __init__(
        self, settings: Settings, recording: Recording, progress: Progress, contract: Path | None = None
    ) -> None:
        self._lab_settings, self._recording, self._progress = settings, recording, progress
        self._settings = replay_settings(settings)
        self._contract_path = contract
        self._contract = load_contract(contract) if contract else recording.contract()
        shift_to_now(recording.events, 1, datetime.now(UTC))  # This refuses impossible times.

    @property
    def state(self) -> State:
        return Home(self._settings.home).state

    def start(self, options: StartOptions) -> None:
        """End any earlier replay, and start empty servers."""
        home = Home(self._lab_settings.home)
        home.require_usable()
        lab = home.read()
        jar = self._settings.backend_jar or (Path(lab.backend_jar) if lab and lab.backend_jar else None)
        if self._settings.backend_url and options.lineage != "journal":
            self._progress.warn(
                "LAB_MARQUEZ_URL is ignored: a replay could never be taken out of that Marquez again."
            )
        own_only = replace(self._settings, backend_jar=jar, backend_url=None, backend_ui_url=None)
        end_replay(self._lab_settings, self._progress)
        # The page that is open on the projector then finds the next replay by itself.
        ports = {"journal": steady_port(str(self._settings.home), avoid=lab.ports.values() if lab else ())}
        up(
            own_only,
            replace(options, file=self._write_lab_file(), ports=ports),
            (),
            self._progress,
            run=False,
        )

    def _write_lab_file(self) -> Path:
        # These files are needed before the home has a state, and must be deleted with it. A home without a
        # state may hold nothing but a `replay` folder, and a replay's own home has no other use for that.
        folder = replay_settings(replay_settings(self._settings)).home
        lab_file = {"version": 1, "namespace": self._recording.namespace, "pipelines": {}}
        if self._contract_path:
            lab_file["contract"] = str(self._contract_path.resolve())
        elif self._recording.contract_text is not None:
            write_atomically(folder / "lineage.yaml", self._recording.contract_text)
            lab_file["contract"] = "lineage.yaml"
        write_atomically(folder / "lab.yaml", msgspec.json.encode(lab_file))
        return folder / "lab.yaml"

    def play(self, speed: float, announce: Callable[[str], None]) -> None:
        """Post the events. `announce` is called before each one that has a summary."""
        journal = lineage_in(self._settings, self.state).journal
        due_s = time.monotonic()
        for step in schedule(shift_to_now(self._recording.events, speed, datetime.now(UTC))):
            due_s += step.pause_s / speed
            time.sleep(max(due_s - time.monotonic(), 0))
            if step.summary:
                announce(step.summary)
            journal.post(step.event)

    def step(self, ask: Callable[[str], bool]) -> None:
        """Post the events in steps. `ask` blocks before each, and returns False to have the rest at once."""
        journal = lineage_in(self._settings, self.state).journal
        events, played = shift_to_now(self._recording.events, math.inf, datetime.now(UTC)), 0
        for start, summary in step_starts(events, self._contract.rename if self._contract else ()):
            for event in events[played:start]:
                journal.post(event)
            played = start
            if not ask(summary):
                break
        for event in events[played:]:
            journal.post(event)

    def verify(self) -> Outcome:
        running = lineage_in(self._settings, self.state)
        timeout_s = _RELAY_TIMEOUT_S + _RELAY_TIMEOUT_S_PER_EVENT * len(self._recording.events)
        await_relay(running.journal.url, timeout_s)
        checks, graph = check_lineage(running, self._contract)
        return Outcome(Verdict(running.store, tuple(checks)), graph)
