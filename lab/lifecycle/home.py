"""A lab's home holds what it remembers, and the lock that lets one command at a time change it."""

import re
import shutil
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal, TypeVar
from urllib.parse import urlsplit

import msgspec

from lab.components import COMPONENTS
from lab.core.endpoints import Endpoint, Endpoints
from lab.core.errors import InputError, ServiceError
from lab.core.files import write_atomically
from lab.core.progress import Progress
from lab.definition.clusters import Cluster
from lab.definition.settings import Settings, read_settings
from lab.lineage.questions.proof import PROOF_FILE
from lab.runs.record import RunRecord, dated
from lab.runtimes.runtime import RuntimeName

T = TypeVar("T")
LineageMode = Literal["marquez", "journal"]
FORMAT_VERSION = 1
_STATE_FILE = "state.json"
_STATE_COPY = "state.copy.json"
LOCK_FILE = "lab.lock"
PROOF_LOCK_FILE = "prove.lock"
_MARKS = (_STATE_FILE, LOCK_FILE, ".gitignore")
_REPLAY_FOLDER = "replay"
_SCRATCH_FOLDER = "prove"


class DamagedError(InputError):
    """A file of the home cannot be read."""


class Seeding(msgspec.Struct, frozen=True):
    """This is written before a seed's first row, and again after its last."""

    # Of the rows, so that a file which is only saved in another way stays the same seed.
    digest: str
    complete: bool
    # A digest of the file and its columns. While that stays, the file need not be parsed again.
    source: str = ""
    rows: int = 0


class State(msgspec.Struct, frozen=True, kw_only=True):
    version: int = FORMAT_VERSION
    # Makes the names of this lab's containers and groups its own.
    id: str
    # None for the demo, whose path changes with the installation.
    file: str | None
    runtime: RuntimeName
    lineage: LineageMode
    workers: int = 1
    long_run: bool = False
    backend_jar: str | None = msgspec.field(default=None, name="marquez_jar")
    # Whether the image of the backend's UI could be had.
    backend_ui: bool = msgspec.field(default=False, name="marquez_ui")
    # The outside backend that is used in place of the lab's own.
    backend_url: str | None = msgspec.field(default=None, name="marquez_url")
    backend_ui_url: str | None = msgspec.field(default=None, name="marquez_ui_url")
    # What follows lets a lab be shown and stopped without its lab file, which may be gone or broken.
    namespace: str = "lab"
    contract: str | None = None
    urls: dict[str, str] = {}
    ports: dict[str, int] = {}
    # The outside clusters that its jobs run on, by component.
    clusters: dict[str, Cluster] = {}
    # The topics, folders and tables that this lab made, which alone it may delete.
    created: tuple[str, ...] = ()
    # By the same names as `created`.
    seeds: dict[str, Seeding] = {}
    runs: dict[str, RunRecord] = {}
    # The last runs of pipelines that have left the lab file or their engine, whose jobs lineage still shows.
    retired: tuple[tuple[str, RunRecord], ...] = ()
    resetting: bool = False
    # The drill whose files the pipelines run in place of their own.
    drill: str | None = None
    # A digest of the data checks' results that lineage has already.
    reported_quality: str | None = None
    # Where the home was when its servers were started. The first release did not store it.
    home: str | None = None
    # The incarnation in which each server last answered, after which its silence is no slow start.
    answered: dict[str, str] = {}

    @property
    def own_endpoints(self) -> Endpoints:
        """Return the servers' addresses, which are enough to ask for jobs and to stop them."""
        found = {name: each.endpoint for name, each in self.clusters.items()}
        for each in COMPONENTS:
            if each.servers and (url := self.urls.get(each.servers[0].name)):
                found[each.name] = each.own_endpoint(
                    "127.0.0.1", urlsplit(url).port or 0, from_container=False
                )
        if self.backend_url:
            found[self.lineage] = Endpoint(self.backend_url)
        return Endpoints(self.namespace, found)

    @property
    def outside_servers(self) -> dict[str, str]:
        """Return each outside cluster's URL, by the name of the lab's server that it stands in for."""
        hosts = (each for each in COMPONENTS if each.name in self.clusters)
        return {each.servers[0].name: self.clusters[each.name].url for each in hosts}


def read_versioned(path: Path, model: type[T]) -> T | None:
    try:
        content = path.read_bytes()
    except (FileNotFoundError, NotADirectoryError):
        return None
    try:
        version = msgspec.json.decode(content, type=dict[str, Any]).get("version")
        if isinstance(version, int) and version > FORMAT_VERSION:
            raise InputError(
                f"{path} was written by a newer lineage-lab.", "Upgrade, or set another LAB_HOME."
            )
        return msgspec.json.decode(content, type=model)
    except msgspec.DecodeError as error:
        remedy = "Restore it, or delete the lab with `lab down --purge`."
        if path.name == _STATE_FILE and path.with_name(_STATE_COPY).exists():
            remedy = "`lab up` restores it from its copy, and `lab down --purge` deletes the lab."
        raise DamagedError(f"{path} is damaged: {error}.", remedy) from None


def write_versioned(path: Path, value: object) -> None:
    write_atomically(path, msgspec.json.format(msgspec.json.encode(value)) + b"\n")


def replay_settings(settings: Settings) -> Settings:
    """A replay is a lab without pipelines, in a home of its own, so that it never mixes with a real run."""
    return replace(settings, home=settings.home / _REPLAY_FOLDER)


def scratch_settings(settings: Settings) -> Settings:
    """Return the settings of the home in which `lab prove` runs the pipelines."""
    return replace(settings, home=settings.home / _SCRATCH_FOLDER)


def shown_settings() -> Settings:
    """Return the settings for commands that only read: a replay's if there is one, else the lab's."""
    settings = read_settings()
    replay = replay_settings(settings)
    return replay if (replay.home / _STATE_FILE).exists() else settings


def _holds_only_ours(folder: Path) -> bool:
    """Tell whether the folder is a home, or holds only what a first command leaves before its state."""

    def is_ours(entry: Path) -> bool:
        if entry.name in (_REPLAY_FOLDER, _SCRATCH_FOLDER):
            return entry.is_dir() and (_holds_only_ours(entry) or (entry / _REPLAY_FOLDER).is_dir())
        if entry.name == ".gitignore":
            return entry.read_bytes() == b"*\n"
        return entry.name in (LOCK_FILE, PROOF_LOCK_FILE, PROOF_FILE, ".DS_Store") or bool(
            re.fullmatch(r"\..+\.\w{8}\.part", entry.name)
        )

    return Home(folder).read() is not None or all(map(is_ours, folder.iterdir()))


class Home:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._updating = threading.Lock()

    def read(self) -> State | None:
        path = self.path / _STATE_FILE
        state = read_versioned(path, State)
        return state and msgspec.structs.replace(state, runs=dated(state.runs, lambda: path.stat().st_mtime))

    @property
    def state(self) -> State:
        state = self.read()
        if state is None:
            raise ServiceError(
                f"There is no lab in {self.path}.", "Start one with `lab up`, or set LAB_HOME."
            )
        return state

    def write(self, state: State) -> None:
        write_atomically(self.path / ".gitignore", "*\n")
        for name in (_STATE_FILE, _STATE_COPY):
            write_versioned(self.path / name, state)

    def is_readable(self) -> bool:
        try:
            return self.read() is not None
        except DamagedError:
            return False

    def has_marks(self) -> bool:
        """Tell whether a state was ever stored here. Other programs have files of its name too."""
        ignored = self.path / ".gitignore"
        return (
            ignored.is_file()
            and ignored.read_bytes() == b"*\n"
            and (self.path / LOCK_FILE).exists()
            and any((self.path / name).exists() for name in (_STATE_FILE, "run", "compose/compose.yaml"))
        )

    def is_bare(self) -> bool:
        """Tell whether the folder holds nothing that deleting it would lose."""
        return all(each.name in (LOCK_FILE, ".gitignore") for each in self.path.iterdir())

    def may_hold(self, lab_id: str) -> bool:
        """Tell whether that lab lives here. A home that has lost its state may hold any."""
        for name in (_STATE_FILE, _STATE_COPY):
            with suppress(InputError, OSError):
                if state := read_versioned(self.path / name, State):
                    return state.id == lab_id
        with suppress(OSError):
            return self.has_marks()
        return False

    def restore(self, progress: Progress) -> None:
        """Put the copy of the state in the place of one that is damaged or missing."""
        path, copy = self.path / _STATE_FILE, self.path / _STATE_COPY
        if self.is_readable() or not copy.is_file():
            return
        with self.locked(progress), suppress(DamagedError):
            if not self.is_readable() and (state := read_versioned(copy, State)):
                with suppress(FileNotFoundError):
                    path.replace(self.path / "state.damaged.json")
                self.write(state)
                progress.warn(f"{path} was damaged or missing, and has been restored from its copy.")

    def update(self, **changes: object) -> None:
        with self._updating:
            self.write(msgspec.structs.replace(self.state, **changes))

    def remember_run(self, pipeline: str, run: RunRecord | None) -> None:
        with self._updating:
            state = self.state
            runs = {name: each for name, each in (state.runs | {pipeline: run}).items() if each}
            self.write(msgspec.structs.replace(state, runs=runs))

    def remember_retired(self, pipeline: str, run: RunRecord) -> None:
        with self._updating:
            state = self.state
            latest = {(name, each.engine): (name, each) for name, each in (*state.retired, (pipeline, run))}
            self.write(msgspec.structs.replace(state, retired=tuple(latest.values())))

    def remember_answer(self, server: str, incarnation: str) -> None:
        with self._updating:
            state = self.state
            if state.answered.get(server) != incarnation:
                self.write(msgspec.structs.replace(state, answered=state.answered | {server: incarnation}))

    def remember_created(self, dataset: str) -> None:
        with self._updating:
            state = self.state
            self.write(msgspec.structs.replace(state, created=tuple(sorted({*state.created, dataset}))))

    def remember_seed(self, dataset: str, seeding: Seeding | None) -> None:
        with self._updating:
            state = self.state
            if state.seeds.get(dataset) != seeding:
                seeds = {name: each for name, each in (state.seeds | {dataset: seeding}).items() if each}
                self.write(msgspec.structs.replace(state, seeds=seeds))

    def require_usable(self) -> None:
        """A purge deletes the whole home, so a folder with other things in it must not become one."""
        if self.path.exists() and not self.path.is_dir():
            raise InputError(f"LAB_HOME is {self.path}, which is a file.", "Name a new or empty folder.")
        if self.has_marks() and self.read() is None:
            raise InputError(
                f"The lab in {self.path} has lost its {_STATE_FILE}.",
                "Restore it, or delete the lab with `lab down --purge`.",
            )
        if self.path.is_dir() and not _holds_only_ours(self.path):
            raise InputError(
                f"{self.path} is not empty, and is no lab's home.", "Set LAB_HOME to a new or empty folder."
            )

    @contextmanager
    def locked(self, progress: Progress, name: str = LOCK_FILE) -> Iterator[None]:
        from filelock import FileLock, Timeout

        lock = FileLock(self.path / name)
        try:
            lock.acquire(blocking=False)
        except Timeout:
            progress.say(f"Waiting for another command that is using {self.path}")
            lock.acquire()
        try:
            yield
        finally:
            lock.release()

    def is_locked(self, name: str) -> bool:
        from filelock import FileLock, Timeout

        if not self.path.is_dir():
            return False
        try:
            with FileLock(self.path / name, blocking=False):
                return False
        except Timeout:
            return True

    def delete(self) -> None:
        """The state goes last, so that a purge that is interrupted can be run again."""
        for entry in sorted(self.path.iterdir(), key=lambda each: each.name in _MARKS):
            if entry.is_dir() and not entry.is_symlink():
                shutil.rmtree(entry)
            else:
                entry.unlink()
        # It may be a mount point.
        with suppress(OSError):
            self.path.rmdir()
