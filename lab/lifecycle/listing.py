"""`lab list` shows the labs of the register."""

from dataclasses import replace
from pathlib import Path
from typing import Literal

import msgspec

from lab.core.errors import LabError
from lab.definition.settings import Settings
from lab.lifecycle import register
from lab.lifecycle.home import Home
from lab.lifecycle.strays import runtime_without_home
from lab.runtimes.processes import started_in


class Listed(msgspec.Struct, frozen=True):
    home: str
    runtime: str
    # It is unknown while the Docker engine does not answer.
    state: Literal["running", "stopped", "unknown"]
    # A home that is gone was deleted or moved.
    home_state: Literal["present", "damaged", "gone"]


def list_labs(settings: Settings) -> list[Listed]:
    found = []
    for entry in register.entries():
        home = Path(entry.home)
        listed = Listed(entry.home, entry.runtime, _state(replace(settings, home=home), entry), _home(entry))
        # Nothing is left of such a lab.
        if (listed.runtime, listed.state, listed.home_state) != ("native", "stopped", "gone"):
            found.append(listed)
    return found


def _state(settings: Settings, entry: register.Entry) -> Literal["running", "stopped", "unknown"]:
    try:
        alive = any(each.alive for each in runtime_without_home(settings, entry).instances().values())
    except (LabError, OSError):
        return "unknown"
    return "running" if alive or (entry.runtime == "native" and started_in(settings.home)) else "stopped"


def _home(entry: register.Entry) -> Literal["present", "damaged", "gone"]:
    try:
        state = Home(Path(entry.home)).read()
    except (LabError, OSError):
        return "damaged"
    return "present" if state and state.id == entry.id else "gone"
