"""A lab carries on after its home was moved or copied, with its project or alone."""

import os
import shutil
from pathlib import Path

from msgspec.structs import replace

from lab.core.access import Access
from lab.core.errors import InputError
from lab.core.progress import Progress
from lab.definition.settings import Settings
from lab.lifecycle import register
from lab.lifecycle.home import Home, State
from lab.lifecycle.origin import former_home, is_copy
from lab.lifecycle.servers import end_clients, stop_servers
from lab.lifecycle.session import runtime_of
from lab.lifecycle.strays import VOLUMES, is_remnant


def shares_data(home: Home, state: State) -> bool:
    """Tell whether the lab has data or jobs outside its home, so that a copy has none of its own."""
    is_linked = any(map(Path.is_symlink, home.path.glob("servers/*")))
    return state.runtime == "compose" or bool(state.clusters) or is_linked


def follow_move(settings: Settings, home: Home, progress: Progress) -> None:
    """Stop the servers that still use the old paths, and store the new ones. The caller holds the lock."""
    state = home.state
    former = former_home(home, state)
    if former is None:
        return
    if is_copy(home, state):
        if shares_data(home, state):
            raise InputError(
                f"{home.path} is a copy of {former}, and both would use the same data outside them.",
                "Delete the copy with `lab down --purge`, which leaves the original as it is.",
            )
        progress.say(f"This lab is a copy of the one in {former}, and carries on by itself")
        shutil.rmtree(home.path / "run", ignore_errors=True)
    else:
        progress.say(f"This lab has moved here from {former}")
        runtime = runtime_of(settings, state)
        end_clients(home, runtime)
        stop_servers(runtime, runtime.instances())
        _collect_remnant(former, home.path)
        register.remove(register.Entry(str(former), state.id, state.runtime))

    def moved(path: str | None) -> str | None:
        beside = path and os.path.normpath(home.path / os.path.relpath(path, former))
        return beside if beside and Path(beside).exists() else path

    def with_moved_files(access: Access) -> Access:
        return replace(access, ca=moved(access.ca), cert=moved(access.cert), key=moved(access.key))

    home.update(
        home=str(home.path),
        file=moved(state.file),
        contract=moved(state.contract),
        backend_jar=moved(state.backend_jar),
        clusters={
            name: replace(each, access=with_moved_files(each.access)) for name, each in state.clusters.items()
        },
        runs={
            name: replace(run, interrupted=True) if run.host and run.state == "RUNNING" else run
            for name, run in state.runs.items()
        },
    )


def _collect_remnant(former: Path, home: Path) -> None:
    """A job that ran through the move has written its newest checkpoints at the old path."""
    if is_remnant(former):
        for volume in VOLUMES:
            if (former / volume).is_dir():
                shutil.copytree(former / volume, home / volume, dirs_exist_ok=True)
        shutil.rmtree(former, ignore_errors=True)
