"""Keep the events in SQLite as they were received, and how far they have been relayed."""

import codecs
import sqlite3
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import msgspec

from lab.core.errors import InputError, ServiceError
from lab.journal.documents import Document

_VERSION = 1
_APPLICATION_ID = int.from_bytes(b"OLJN")
_PAGE_BYTES = 2**20
_SCHEMA = f"""
BEGIN;
CREATE TABLE address_maps (id INTEGER PRIMARY KEY, addresses BLOB NOT NULL);
CREATE TABLE events (sequence INTEGER PRIMARY KEY, address_map INTEGER NOT NULL, body BLOB NOT NULL);
CREATE TABLE refusals (sequence INTEGER PRIMARY KEY, reason TEXT NOT NULL);
CREATE TABLE relay (sequence INTEGER NOT NULL);
INSERT INTO relay VALUES (0);
PRAGMA application_id = {_APPLICATION_ID};
PRAGMA user_version = {_VERSION};
COMMIT;
"""


class StoreError(ServiceError):
    """Nothing of what was to be written is stored."""


class Received(NamedTuple):
    """An event, the address map of its time, and the backend's reason if it has refused the event."""

    sequence: int
    body: bytes
    addresses: Mapping[str, str]
    refusal: str | None = None

    def event(self) -> Document:
        """Decode the event anew, so that the caller may change it."""
        # Older stores hold the bytes of the request, which may start with this mark.
        return msgspec.json.decode(self.body.removeprefix(codecs.BOM_UTF8), type=Document)


class Store:
    """Threads may share a store. Its sequence numbers count from 1 and have no gaps."""

    def __init__(self, path: Path, addresses: Mapping[str, str] | None = None) -> None:
        self._path = path
        self._lock = threading.Lock()
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            # The wait is for a journal that was just told to stop.
            self._db = sqlite3.connect(path, timeout=2, check_same_thread=False)
        except (OSError, sqlite3.Error) as error:
            raise self._unusable(error) from None
        try:
            self._prepare()
            self._address_maps = self._remember(addresses or {})
            self.last_sequence = self._number("SELECT max(sequence) FROM events")
            self.relayed_sequence = self._number("SELECT sequence FROM relay")
            self.refusals = self._number("SELECT count(*) FROM refusals")
        except BaseException as error:
            self._db.close()
            if isinstance(error, sqlite3.Error):
                raise self._unusable(error) from None
            raise

    def append(self, bodies: Sequence[bytes]) -> None:
        """Return once all of them are on disk."""
        address_map = max(self._address_maps)
        with self._writing():
            with self._db:
                self._db.executemany(
                    "INSERT INTO events (address_map, body) VALUES (?, ?)",
                    [(address_map, body) for body in bodies],
                )
            self.last_sequence += len(bodies)

    def mark_relayed(self, sequence: int, refusal: str | None = None) -> None:
        with self._writing():
            with self._db:
                if refusal is not None:
                    self._db.execute("INSERT INTO refusals VALUES (?, ?)", (sequence, refusal))
                self._db.execute("UPDATE relay SET sequence = ?", (sequence,))
            self.refusals += refusal is not None
            self.relayed_sequence = sequence

    def read(self, after: int = 0) -> Iterator[Received]:
        """Yield the events that are stored now, a page at a time so that writers need not wait."""
        last = self.last_sequence
        while after < last:
            page = self._page(after, last)
            yield from page
            after = page[-1].sequence if page else last

    def close(self) -> None:
        with self._lock:
            self._db.close()

    def _page(self, after: int, last: int) -> list[Received]:
        page, size = [], 0
        with self._lock:
            rows = self._db.execute(
                "SELECT sequence, body, address_map, reason FROM events LEFT JOIN refusals USING (sequence)"
                " WHERE sequence > ? AND sequence <= ? ORDER BY sequence",
                (after, last),
            )
            for sequence, body, address_map, refusal in rows:
                page.append(Received(sequence, body, self._address_maps[address_map], refusal))
                size += len(body)
                if size > _PAGE_BYTES:
                    break
            rows.close()
        return page

    @contextmanager
    def _writing(self) -> Iterator[None]:
        with self._lock:
            try:
                yield
            except sqlite3.Error as error:
                raise StoreError(
                    f"The journal cannot write to {self._path}: {error}.",
                    "Free some disk space; it goes on by itself.",
                ) from None

    def _number(self, query: str) -> int:
        return int(self._db.execute(query).fetchone()[0] or 0)

    def _prepare(self) -> None:
        # Two journals on one store would relay everything twice. This mode also spares the WAL its
        # shared memory, which folders mounted into a container do not always support.
        self._db.execute("PRAGMA locking_mode = EXCLUSIVE")
        is_new = not self._number("SELECT count(*) FROM sqlite_schema")
        if not is_new and self._number("PRAGMA application_id") != _APPLICATION_ID:
            raise InputError(f"{self._path} is another program's database.", "Name another file.")
        if self._number("PRAGMA user_version") > _VERSION:
            raise InputError(f"{self._path} was written by a newer lineage-lab.", "Upgrade lineage-lab.")
        self._db.execute("PRAGMA journal_mode = WAL")
        self._db.execute("PRAGMA synchronous = FULL")
        # On macOS a plain fsync leaves the data in the drive's cache.
        self._db.execute("PRAGMA fullfsync = ON")
        self._db.executescript(_SCHEMA if is_new else "BEGIN EXCLUSIVE; COMMIT;")

    def _remember(self, addresses: Mapping[str, str]) -> dict[int, dict[str, str]]:
        """Earlier addresses stay mapped, since a job that outlived a restart still uses them."""
        rows = self._db.execute("SELECT id, addresses FROM address_maps")
        maps = {number: msgspec.json.decode(text, type=dict[str, str]) for number, text in rows}
        previous = maps.get(len(maps))
        current = {**(previous or {}), **addresses}
        if current != previous:
            maps[len(maps) + 1] = current
            with self._db:
                row = (len(maps), msgspec.json.encode(current))
                self._db.execute("INSERT INTO address_maps VALUES (?, ?)", row)
        return maps

    def _unusable(self, error: Exception) -> InputError | ServiceError:
        code = getattr(error, "sqlite_errorcode", None)
        if code == sqlite3.SQLITE_BUSY:
            return ServiceError(f"Another journal is using {self._path}.", "Stop it, or name another file.")
        if code == sqlite3.SQLITE_NOTADB:
            return InputError(f"{self._path} is not a journal's store.", "Name another file.")
        return ServiceError(
            f"The journal cannot use {self._path}: {error}.", "Check that path, its permissions and the disk."
        )
