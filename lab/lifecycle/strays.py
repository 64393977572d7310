"""Strays are processes and containers of a lab that its home has no record of, as when it was deleted."""

import shutil
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from lab.components import COMPONENTS
from lab.core.component import server_named
from lab.core.errors import ServiceError
from lab.core.progress import Progress
from lab.definition.settings import Settings
from lab.lifecycle import register
from lab.lifecycle.home import LOCK_FILE, Home, State
from lab.lifecycle.session import runtime_of
from lab.runtimes.processes import Processes, Record, started_in, stop_processes
from lab.runtimes.runtime import Runtime

VOLUMES = {volume for each in COMPONENTS for server in each.servers for volume in server.volumes}
# What running servers, or the Docker engine, create again in the place of a home that has gone.
_RECREATED = {"servers", "clients", "compose", *VOLUMES, LOCK_FILE, ".gitignore", ".DS_Store"}


def runtime_without_home(settings: Settings, entry: register.Entry) -> Runtime:
    return runtime_of(settings, State(id=entry.id, file=None, runtime=entry.runtime, lineage="journal"))


def _stop(found: list[tuple[Path, Record]], home: Path, progress: Progress) -> None:
    if found:
        names = ", ".join(sorted({path.stem for path, _ in found}))
        progress.say(f"Stopping what an earlier lab in {home} left running: {names}")
        stop_processes(
            [
                replace(record, stop_signal=server.stop_signal)
                if (server := server_named(COMPONENTS, path.stem))
                else record
                for path, record in found
            ],
            grace_s=5,
        )


def stop_unrecorded_servers(home: Home, progress: Progress) -> None:
    """The caller holds the home's lock, under which alone servers are started."""
    folder = home.path / "run" / "servers"
    found = [(path, record) for path, record in started_in(home.path) if path.parent == folder]
    recorded = {record.token for record in Processes(folder).records().values()}
    _stop([(path, record) for path, record in found if record.token not in recorded], home.path, progress)


def find_lost_labs(home: Home, *, ask_engine: bool) -> list[register.Entry]:
    """Return the labs of a home without a state. Those of the first release are not yet in the register."""
    if ask_engine and shutil.which("docker"):
        from lab.runtimes.compose.runtime import labs_started_in

        with suppress(ServiceError):
            for lab_id in labs_started_in(home.path):
                register.add(register.Entry(str(home.path), lab_id, "compose"))
    found = register.entries(home.path)
    if not found and started_in(home.path):
        found = [register.Entry(str(home.path), "", "native")]
        register.add(found[0])
    return found


def stop_lost_labs(
    settings: Settings, lost: list[register.Entry], progress: Progress, *, purge: bool
) -> None:
    _stop(started_in(settings.home), settings.home, progress)
    stop_containers(settings, lost, purge=purge)


def stop_containers(settings: Settings, lost: list[register.Entry], *, purge: bool) -> None:
    """Volumes are kept without `purge`, since a home that seems deleted may have been moved."""
    for entry in lost:
        if entry.runtime == "compose":
            runtime = runtime_without_home(settings, entry)
            runtime.stop_clients()
            runtime.stop(runtime.instances())
            if purge:
                runtime.purge()
                register.remove(entry)


def clear_the_way(settings: Settings, progress: Progress) -> None:
    """Stop what a deleted lab left running, and delete what that has written in its place since."""
    home = Home(settings.home)
    if home.read() or not (lost := find_lost_labs(home, ask_engine=False)):
        return
    if home.path.exists() and not is_remnant(home.path):
        return
    with home.locked(progress):
        if home.read():
            return
        _stop(started_in(home.path), home.path, progress)
        try:
            stop_containers(settings, lost, purge=False)
        except ServiceError as error:
            progress.warn(f"Could not stop the containers of an earlier lab here: {error.cause}")
        for each in home.path.iterdir():
            if each.is_dir():
                shutil.rmtree(each, ignore_errors=True)
        forget_native_labs(lost)


def forget_native_labs(lost: list[register.Entry]) -> None:
    for entry in lost:
        if entry.runtime == "native":
            register.remove(entry)


def is_remnant(folder: Path) -> bool:
    """Tell whether a folder in which a lab is known to have run holds only what its servers wrote since."""
    return (
        folder.is_dir()
        and {each.name for each in folder.iterdir()} <= _RECREATED
        and not Home(folder).has_marks()
    )
