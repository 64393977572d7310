"""Keep the events in SQLite as they were received, and how far they have been relayed."""

import codecs
import sqlite3
import threading
from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import msgspec

from lab.core.errors import InputError, ServiceError
from lab.journal.documents import Document
from lab.lineage.model.graph import Name

_VERSION = 2
_APPLICATION_ID = int.from_bytes(b"OLJN")
_PAGE_BYTES = 2**20
# The script at each place takes a store from that version to the next.
_MIGRATIONS = (
    f"""
CREATE TABLE address_maps (id INTEGER PRIMARY KEY, addresses BLOB NOT NULL);
CREATE TABLE events (sequence INTEGER PRIMARY KEY, address_map INTEGER NOT NULL, body BLOB NOT NULL);
CREATE TABLE refusals (sequence INTEGER PRIMARY KEY, reason TEXT NOT NULL);
CREATE TABLE relay (sequence INTEGER NOT NULL);
INSERT INTO relay VALUES (0);
PRAGMA application_id = {_APPLICATION_ID};
""",
    """
CREATE TABLE working_sets (horizon INTEGER PRIMARY KEY, content BLOB NOT NULL);
ALTER TABLE relay ADD COLUMN forwards INTEGER NOT NULL DEFAULT 0;
UPDATE relay SET forwards = sequence > 0;
""",
)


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


class WorkingSet(msgspec.Struct, frozen=True):
    """Of the events up to `horizon`, these give the same graph as all of them. The counts cover all."""

    horizon: int = 0
    sequences: list[int] = []
    repairs: dict[str, int] = {}
    # The number of events by whether they are about a job, and by that job's or dataset's name.
    counts: list[tuple[tuple[bool, Name], int]] = []


class Store:
    """Threads may share a store. Its sequence numbers count from 1, and none is used twice."""

    def __init__(
        self, path: Path, addresses: Mapping[str, str] | None = None, *, read_only: bool = False
    ) -> None:
        self._path = path
        self._lock = threading.RLock()
        self._read_only = read_only
        # This rises whenever something changes what stored events mean, so that readers start anew.
        self.revision = 0
        self.rewinds = 0
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            # With no log beside it, a store is whole and unused, so reading it need write nothing.
            is_whole = read_only and not Path(f"{path.resolve()}-wal").exists()
            uri = path.resolve().as_uri() + ("?immutable=1" if is_whole else "")
            # The wait is for a journal that was just told to stop.
            self._db = sqlite3.connect(uri, timeout=2, check_same_thread=False, uri=True)
        except (OSError, sqlite3.Error) as error:
            raise self._unusable(error) from None
        try:
            self._prepare()
            self._address_maps = self._remember(addresses or {})
            self.last_sequence = self._number("SELECT max(sequence) FROM events")
            self.relayed_sequence = self._number("SELECT sequence FROM relay")
            # Whether any journal has been told to relay these events.
            self.forwards = not read_only and bool(self._number("SELECT forwards FROM relay"))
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

    def mark_forwarding(self) -> None:
        if not self.forwards:
            with self._writing(), self._db:
                self._db.execute("UPDATE relay SET forwards = 1")
            self.forwards = True

    def mark_relayed(self, sequence: int, refusal: str | None, rewinds: int) -> None:
        """Do nothing if the store has been rewound since the caller read `rewinds`."""
        with self._writing():
            if rewinds != self.rewinds:
                return
            with self._db:
                if refusal is not None:
                    self._db.execute("INSERT INTO refusals VALUES (?, ?)", (sequence, refusal))
                    self._db.execute("DELETE FROM working_sets WHERE horizon >= ?", (sequence,))
                self._db.execute("UPDATE relay SET sequence = ?", (sequence,))
            self.revision += refusal is not None
            self.relayed_sequence = sequence

    def requeue_refused(self) -> int:
        """Move the refused events to the end, as if they had just arrived, and count them."""
        with self._writing():
            refused = [row[0] for row in self._db.execute("SELECT sequence FROM refusals ORDER BY sequence")]
            with self._db:
                moves = enumerate(refused, self.last_sequence + 1)
                self._db.executemany("UPDATE events SET sequence = ? WHERE sequence = ?", moves)
                self._db.execute("DELETE FROM refusals")
            self.last_sequence += len(refused)
            self.revision += 1
            return len(refused)

    def rewind(self) -> int:
        """Mark every event as neither relayed nor refused, and count them."""
        with self._writing():
            with self._db:
                self._db.execute(
                    "DELETE FROM working_sets WHERE horizon >= (SELECT min(sequence) FROM refusals)"
                )
                self._db.execute("DELETE FROM refusals")
                self._db.execute("UPDATE relay SET sequence = 0")
            self.relayed_sequence = 0
            self.revision += 1
            self.rewinds += 1
            return self._number("SELECT count(*) FROM events")

    def horizon(self, at_most: int | None = None) -> int:
        """Return how far the newest working set reaches, or the newest that ends by `at_most`."""
        limit = self.last_sequence if at_most is None else at_most
        return self._number("SELECT max(horizon) FROM working_sets WHERE horizon <= ?", limit)

    def working_set(self, at_most: int | None = None) -> WorkingSet:
        with self._lock:
            query = "SELECT content FROM working_sets WHERE horizon = ?"
            row = self._db.execute(query, (self.horizon(at_most),)).fetchone()
        return msgspec.json.decode(row[0], type=WorkingSet) if row else WorkingSet()

    def save_working_set(self, kept: WorkingSet, revision: int) -> None:
        """Do nothing if the store has been revised since the caller read `revision`."""
        with self._writing(), self._db:
            if revision == self.revision:
                self._insert(kept)

    def delete_all_but(self, kept: WorkingSet, revision: int) -> int:
        """Delete the other events up to the working set's horizon, and count them."""
        with self._writing():
            if revision != self.revision:
                raise StoreError(
                    "Nothing was pruned, since events were refused or resent meanwhile.", "Try again."
                )
            later = self._number("SELECT min(horizon) FROM working_sets WHERE horizon > ?", kept.horizon)
            still_used = {each for each in self.working_set(later).sequences if each <= kept.horizon}
            outdated = kept.horizon if still_used <= set(kept.sequences) else self.last_sequence
            with self._db:
                self._db.execute("DELETE FROM working_sets WHERE horizon <= ?", (outdated,))
                self._insert(kept)
                deleted = self._db.execute(
                    "DELETE FROM events WHERE sequence <= ?"
                    " AND sequence NOT IN (SELECT value FROM json_each(?))",
                    (kept.horizon, str(kept.sequences)),
                ).rowcount
            self.revision += 1
            # With no room for a smaller copy the file keeps its size, and new events fill the space.
            with suppress(sqlite3.OperationalError):
                self._db.executescript("VACUUM; PRAGMA wal_checkpoint(TRUNCATE);" if deleted else "")
            return deleted

    def read(self, after: int = 0, last: int | None = None) -> Iterator[Received]:
        """Yield the events that are stored now, a page at a time so that writers need not wait."""
        last = self.last_sequence if last is None else last
        while page := self._page("sequence > ? AND sequence <= ?", after, last):
            yield from page
            after = page[-1].sequence

    def read_these(self, sequences: Sequence[int]) -> Iterator[Received]:
        for sequence in sequences:
            yield from self._page("sequence = ?", sequence)

    def read_from(self, base: WorkingSet, last: int | None = None, *, after: int = 0) -> Iterator[Received]:
        """Yield the events of a working set, and those that follow it."""
        yield from self.read_these(base.sequences[bisect_right(base.sequences, after) :])
        yield from self.read(max(base.horizon, after), last)

    def close(self) -> None:
        with self._lock:
            self._db.close()

    def _insert(self, kept: WorkingSet) -> None:
        row = (kept.horizon, msgspec.json.encode(kept))
        self._db.execute("INSERT OR REPLACE INTO working_sets VALUES (?, ?)", row)

    def _page(self, condition: str, *values: int) -> list[Received]:
        page, size = [], 0
        query = (
            "SELECT sequence, body, address_map, reason FROM events LEFT JOIN refusals USING (sequence)"
            f" WHERE {condition} ORDER BY sequence"
        )
        try:
            with self._lock, closing(self._db.execute(query, values)) as rows:
                for sequence, body, address_map, refusal in rows:
                    page.append(Received(sequence, body, self._address_maps[address_map], refusal))
                    size += len(body)
                    if size > _PAGE_BYTES:
                        break
        except sqlite3.Error as error:
            raise self._unusable(error) from None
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

    def _number(self, query: str, *values: int) -> int:
        with self._lock:
            return int(self._db.execute(query, values).fetchone()[0] or 0)

    def _prepare(self) -> None:
        # Two journals on one store would relay everything twice. This mode also spares the WAL its
        # shared memory, which folders mounted into a container do not always support.
        self._db.execute("PRAGMA locking_mode = EXCLUSIVE")
        is_new = not self._number("SELECT count(*) FROM sqlite_schema")
        if (self._read_only or not is_new) and self._number("PRAGMA application_id") != _APPLICATION_ID:
            raise InputError(f"{self._path} is another program's database.", "Name another file.")
        version = 0 if is_new else self._number("PRAGMA user_version")
        if version > _VERSION:
            raise InputError(f"{self._path} was written by a newer lineage-lab.", "Upgrade lineage-lab.")
        if self._read_only:
            if version == 1:
                self._db.execute("CREATE TEMP TABLE working_sets (horizon, content)")
            return
        self._db.execute("PRAGMA journal_mode = WAL")
        self._db.execute("PRAGMA synchronous = FULL")
        # On macOS a plain fsync leaves the data in the drive's cache.
        self._db.execute("PRAGMA fullfsync = ON")
        steps = "".join(
            f"{script} PRAGMA user_version = {number};"
            for number, script in enumerate(_MIGRATIONS[version:], version + 1)
        )
        self._db.executescript(f"BEGIN EXCLUSIVE; {steps} COMMIT;")

    def _remember(self, addresses: Mapping[str, str]) -> dict[int, dict[str, str]]:
        """Earlier addresses stay mapped, since a job that outlived a restart still uses them."""
        rows = self._db.execute("SELECT id, addresses FROM address_maps")
        maps = {number: msgspec.json.decode(text, type=dict[str, str]) for number, text in rows}
        previous = maps.get(len(maps))
        current = {**(previous or {}), **addresses}
        if current != previous and not self._read_only:
            maps[len(maps) + 1] = current
            with self._db:
                row = (len(maps), msgspec.json.encode(current))
                self._db.execute("INSERT INTO address_maps VALUES (?, ?)", row)
        return maps

    def _unusable(self, error: Exception) -> InputError | ServiceError:
        code = getattr(error, "sqlite_errorcode", None)
        if code == sqlite3.SQLITE_BUSY and self._read_only:
            return InputError(f"A running journal is using {self._path}.", "Give --from that journal's URL.")
        if code == sqlite3.SQLITE_BUSY:
            return ServiceError(f"Another journal is using {self._path}.", "Stop it, or name another file.")
        if code == sqlite3.SQLITE_NOTADB:
            return InputError(f"{self._path} is not a journal's store.", "Name another file.")
        return ServiceError(
            f"The journal cannot use {self._path}: {error}.", "Check that path, its permissions and the disk."
        )
