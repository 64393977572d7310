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
from lab.definition.settings import Settings, read_settings
from lab.lineage.questions.proof import PROOF_FILE
from lab.runs.record import RunRecord, dated
from lab.runtimes.runtime import RuntimeName

T = TypeVar("T")
LineageMode = Literal["marquez", "journal"]
FORMAT_VERSION = 1
_STATE_FILE = "state.json"
_LOCK_FILE = "lab.lock"
PROOF_LOCK_FILE = "prove.lock"
_REPLAY_FOLDER = "replay"
_SCRATCH_FOLDER = "prove"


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
    # The topics, folders and tables that this lab made, which alone it may delete.
    created: tuple[str, ...] = ()
    runs: dict[str, RunRecord] = {}
    # The last runs of pipelines that have left the lab file or their engine, whose jobs lineage still shows.
    retired: tuple[tuple[str, RunRecord], ...] = ()
    resetting: bool = False
    # The drill whose files the pipelines run in place of their own.
    drill: str | None = None
    # A digest of the data checks' results that lineage has already.
    reported_quality: str | None = None

    @property
    def own_endpoints(self) -> Endpoints:
        """Return the servers' addresses, which are enough to ask for jobs and to stop them."""
        found = {}
        for each in COMPONENTS:
            if each.servers and (url := self.urls.get(each.servers[0].name)):
                found[each.name] = each.own_endpoint(
                    "127.0.0.1", urlsplit(url).port or 0, from_container=False
                )
        if self.backend_url:
            found[self.lineage] = Endpoint(self.backend_url)
        return Endpoints(self.namespace, found)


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
        raise InputError(f"{path} is damaged: {error}.", "Restore it, or set another LAB_HOME.") from None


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
        return entry.name in (_LOCK_FILE, PROOF_LOCK_FILE, PROOF_FILE, ".DS_Store") or bool(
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
        write_versioned(self.path / _STATE_FILE, state)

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

    def remember_created(self, dataset: str) -> None:
        with self._updating:
            state = self.state
            self.write(msgspec.structs.replace(state, created=tuple(sorted({*state.created, dataset}))))

    def require_usable(self) -> None:
        """A purge deletes the whole home, so a folder with other things in it must not become one."""
        if self.path.exists() and not self.path.is_dir():
            raise InputError(f"LAB_HOME is {self.path}, which is a file.", "Name a new or empty folder.")
        if self.path.is_dir() and not _holds_only_ours(self.path):
            raise InputError(
                f"{self.path} is not empty, and is no lab's home.", "Set LAB_HOME to a new or empty folder."
            )

    @contextmanager
    def locked(self, progress: Progress, name: str = _LOCK_FILE) -> Iterator[None]:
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

        try:
            with FileLock(self.path / name, blocking=False):
                return False
        except Timeout:
            return True

    def delete(self) -> None:
        """The state goes last, so that a purge that is interrupted can be run again."""
        for entry in sorted(self.path.iterdir(), key=lambda each: each.name == _STATE_FILE):
            if entry.is_dir() and not entry.is_symlink():
                shutil.rmtree(entry)
            else:
                entry.unlink()
        # It may be a mount point.
        with suppress(OSError):
            self.path.rmdir()
