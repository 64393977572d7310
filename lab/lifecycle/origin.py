"""Tell whether a home was moved or copied, and from where."""

from pathlib import Path

from lab.core.errors import ServiceError
from lab.lifecycle.home import Home, State
from lab.runtimes.processes import Processes, command_of


def former_home(home: Home, state: State) -> Path | None:
    """Return where the home was when its servers last started, if that is elsewhere."""
    former = Path(state.home) if state.home else _former_home_of_first_release(home, state)
    if former is None or (former.exists() and former.samefile(home.path)):
        return None
    return former


def _former_home_of_first_release(home: Home, state: State) -> Path | None:
    """It did not store the path. A running journal names it, and a lab file is usually beside it."""
    journal = Processes(home.path / "run" / "servers").records().get("journal")
    for word in command_of(journal) if journal else ():
        before, found, _ = word.rpartition("/servers/journal/config/")
        if found:
            return Path(before)
    file = Path(state.file) if state.file else None
    if file and not file.parent.exists() and home.path.with_name(file.name).is_file():
        return file.with_name(home.path.name)
    return None


def is_copy(home: Home, state: State) -> bool:
    """Tell whether the state was stored in another home, which still holds the same lab."""
    former = former_home(home, state)
    return former is not None and Home(former).may_hold(state.id)


def require_in_place(home: Home, state: State) -> None:
    """A copy has the ports and process records of its original, and so would act on its servers."""
    if former := former_home(home, state):
        raise ServiceError(f"This lab was moved or copied from {former}.", "`lab up` carries on here.")
