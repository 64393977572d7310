"""Download files into the cache: checked, atomic, and once, however many labs ask."""

import glob
import hashlib
import os
import re
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from filelock import FileLock

from lab.artifacts.backoff import with_backoff
from lab.artifacts.repository import (
    AbsentError,
    CannotResumeError,
    Connection,
    RefusedError,
    Repository,
    TransferError,
)
from lab.core.errors import InputError, ServiceError
from lab.core.files import write_atomically
from lab.core.progress import Progress

CHECKSUM_SUFFIX = ".checksum"
_PARALLEL_DOWNLOADS = 8
_CHECKSUM_DIGITS = {"sha512": 128, "sha256": 64, "sha1": 40}


class NotServedError(ServiceError):
    """The repository has no such file. This is never raised for a file that is locked."""


def hash_of(path: Path, algorithm: str = "sha256") -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, algorithm).hexdigest()


def stays_inside(path: str) -> bool:
    """Tell whether the path, joined to a folder, names something in it, and in only one way."""
    return not re.search(r"[\\\0]", path) and not {"", ".", ".."} & set(path.split("/"))


class Downloads:
    def __init__(self, folder: Path, progress: Progress) -> None:
        self._folder = folder
        self._progress = progress
        self._slots = threading.Semaphore(_PARALLEL_DOWNLOADS)
        self._connections: dict[Repository, Connection] = {}
        self._connecting = threading.Lock()

    def get(self, path: str, sha256: str | None, repository: Callable[[], Repository], *, kind: str) -> Path:
        """Return the cached file. With no locked hash, the repository's own checksum is used and kept."""
        if not stays_inside(path):
            raise InputError(f"{path!r} is not a path in a repository.", "Check the coordinate.")
        target = self._folder / kind / path
        target.parent.mkdir(parents=True, exist_ok=True)
        kept = target.with_name(target.name + CHECKSUM_SUFFIX)
        # The slot comes first: a lock is an open file, and macOS allows 256 of them.
        with self._slots, FileLock(target.with_name(f".{target.name}.lock")):
            known = ("sha256", sha256) if sha256 else _kept_checksum(kept)
            if known and target.exists() and hash_of(target, known[0]) == known[1]:
                return target
            for leftover in target.parent.glob(f".{glob.escape(target.name)}.*.part"):
                leftover.unlink()
            source = repository()
            try:
                connection = self._connection(source)
                checksum = (
                    ("sha256", sha256)
                    if sha256
                    else with_backoff(path, lambda: _published(connection, path), self._progress)
                )
                with_backoff(path, lambda: _save(connection, path, target, *checksum), self._progress)
            except AbsentError:
                # Callers act on NotServedError, and must not take a tool's absence for their own file's.
                raise (ServiceError if sha256 else NotServedError)(
                    f"{source.shown} does not serve {path}.", "Check the name, or use a mirror that has it."
                ) from None
            except TransferError as error:
                raise ServiceError(
                    f"Could not download {path} from {source.shown}: {error}.",
                    "Check the network and your mirror, proxy and CA settings (docs/downloads.md).",
                ) from None
            if not sha256:
                write_atomically(kept, " ".join(checksum))
        return target

    def _connection(self, repository: Repository) -> Connection:
        with self._connecting:
            if repository not in self._connections:
                self._connections[repository] = Connection(repository, self._progress)
            return self._connections[repository]


def _kept_checksum(path: Path) -> tuple[str, str] | None:
    with suppress(FileNotFoundError, ValueError):
        algorithm, digest = path.read_text("ascii").split()
        if algorithm in _CHECKSUM_DIGITS:
            return algorithm, digest
    return None


def _published(connection: Connection, path: str) -> tuple[str, str]:
    for algorithm, digits in _CHECKSUM_DIGITS.items():
        with suppress(AbsentError):
            text = next(connection.chunks(f"{path}.{algorithm}"), b"").decode("ascii", "replace").lower()
            # Tools write the digest alone, before the file's name, or after it.
            if found := re.search(rf"\b[0-9a-f]{{{digits}}}\b", text):
                return algorithm, found[0]
            raise TransferError(f"its .{algorithm} file holds no checksum, as when a login page answers")
    # Only an answer about the file itself may count as "not served".
    next(connection.chunks(path), b"")
    raise RefusedError("the file is there but no checksum is, so it cannot be checked")


def _save(connection: Connection, path: str, target: Path, algorithm: str, expected: str) -> None:
    """What has arrived stays in a partial file, from which a later attempt or command goes on."""
    partial = target.with_name(f".{target.name}.part")
    with partial.open("ab") as stream:
        try:
            stream.writelines(connection.chunks(path, stream.tell()))
        except CannotResumeError:
            stream.truncate(0)
            stream.writelines(connection.chunks(path))
        stream.flush()
        os.fsync(stream.fileno())
    if (found := hash_of(partial, algorithm)) != expected:
        partial.unlink()
        raise TransferError(f"it arrived corrupt: its {algorithm} is {found}, not {expected}")
    partial.replace(target)
