"""Servers and clients run behind this narrow interface."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Protocol

from lab.artifacts.cache import Cache
from lab.artifacts.pins import digest_of
from lab.core.progress import Progress
from lab.core.server import Client, Launch, Site, SpeedOption

RuntimeName = Literal["native", "compose"]
# Takes a site and the paths there of a source and a target, and returns a command.
Conversion = Callable[[Site, str, str], Sequence[str]]


@dataclass(frozen=True)
class Instance:
    """An instance is a server that was started and not stopped by the lab."""

    alive: bool
    # Differs after every start.
    incarnation: str
    pid: int | None = None
    container: str | None = None
    # Why it is not alive, where the runtime knows.
    exit_reason: str = "has died"
    # When it started, in seconds of the epoch, or 0 if that is not known.
    started_s: float = 0


class Runtime(Protocol):
    @property
    def cache(self) -> Cache:
        """Return the cache for the platform that the servers run on."""

    def prepare(self, progress: Progress) -> None:
        """Do whatever lies between fetched artifacts and a start."""

    def convert_file(self, command: Conversion, source: Path, target: Path) -> None:
        """Run a program of the artifacts, where servers run, that reads one file and writes another."""

    def start(self, name: str) -> None:
        """Start a server without waiting for it. A live one is kept, unless its launch has changed."""

    def instances(self) -> Mapping[str, Instance]: ...

    def stop(self, names: Collection[str]) -> None:
        """Stop these servers together, by force if they linger, and keep their data."""

    def wipe(self, name: str) -> None:
        """Delete the data of a stopped server."""

    def purge(self) -> None:
        """Delete all that the stopped lab has outside its home."""

    def config_folder(self, name: str) -> Path:
        """Return the folder on this machine that a server sees as its site's `config`."""

    def log(self, name: str) -> str:
        """Return the end of a server's log."""

    def run_client(self, client: Client, log: Path) -> int:
        """Run a pipeline's client to its end, append what it prints to `log`, and return its exit code."""

    def start_client(self, client: Client, log: Path) -> object:
        """Start a client without waiting for it. It runs until it is stopped."""

    def client_site(self, name: str) -> Site: ...

    def surroundings(self, launch: Launch) -> object | None:
        """Return what else a client keeps from its start, or None if it would not see the user's edits."""

    def live_clients(self) -> Collection[str]: ...

    def explain_end(self, client: Client, log: Path) -> None:
        """Add to the log of a client that has died what the runtime knows of the cause."""

    def stop_client(self, name: str) -> None:
        """End a client, if there is one, and delete its files."""

    def stop_clients(self, keep: Collection[str] = ()) -> None:
        """End every other client, also those that an interrupted command left behind."""

    def close(self) -> None:
        """Refuse to start anything more: steps of a failed command may still be under way."""

    def find_files(self, volume: str, pattern: str) -> list[str]:
        """List the files of a volume that match a glob pattern, by the paths that servers see."""

    def delete_files(self, volume: str, folder: str = "") -> None:
        """Empty one folder of a volume, or else the whole volume."""


def requests_folder(config: str | Path) -> Path:
    """A warm client takes requests beside its config folder, both here and in its container."""
    return Path(f"{config}-requests")


def launch_digest(launch: Launch) -> str:
    """The digest changes with anything that a running server would have to be restarted for."""
    command = [word for word in launch.command if not isinstance(word, SpeedOption)]
    return digest_of(command, dict(launch.environment), dict(launch.files))
