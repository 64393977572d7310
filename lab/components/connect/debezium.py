"""Debezium reads the lab's source database through a replication slot, and is followed by its place there."""

import re
from collections.abc import Callable, Mapping
from typing import Any

from lab.artifacts.pins import digest_of
from lab.components.kafka.store import Offsets, topics
from lab.core.endpoints import Endpoints
from lab.core.engine import Backlog, Context
from lab.core.waiting import NotYet, wait_for

_OBJECT_IN_USE = "55006"
_RELEASE_TIMEOUT_S = 30
# In these modes the rows that a table has at the start are not sent.
WITHOUT_ROWS = ("no_data", "never")


def slot_of(connector: str) -> str:
    """Name the connector's slot and publication. A slot's name has at most 63 of [a-z0-9_]."""
    return f"lab_{re.sub('[^a-z0-9]', '_', connector.lower())[:48]}_{digest_of(connector)[:6]}"


def defaults(endpoints: Endpoints, connector: str) -> dict[str, str]:
    tls = {key: value for key, value in endpoints.properties("database").items() if key.startswith("ssl")}
    return {
        "tasks.max": "1",
        "database.hostname": "${env:DATABASE_HOST}",
        "database.port": "${env:DATABASE_PORT}",
        "database.dbname": "${env:DATABASE_NAME}",
        "database.user": "${env:DATABASE_USER}",
        "database.password": "${env:DATABASE_PASSWORD}",
        **{f"database.{key}": value for key, value in tls.items()},
        "plugin.name": "pgoutput",
        "slot.name": slot_of(connector),
        "publication.name": slot_of(connector),
        "publication.autocreate.mode": "filtered",
        # Only a record moves the offset, so without one at each commit the last commit would never show.
        "provide.transaction.metadata": "true",
        # Its default sends microseconds as plain numbers, which Iceberg's sink takes for milliseconds.
        "time.precision.mode": "connect",
        "poll.interval.ms": "100",
        "retriable.restart.connector.wait.ms": "1000",
    }


def blind_spot(settings: Mapping[str, str]) -> str | None:
    """Name the setting that keeps the lab from seeing the connector's place in the log, if there is one."""
    if settings["plugin.name"] != "pgoutput":
        return "plugin.name is not pgoutput"
    if settings["provide.transaction.metadata"].lower() != "true":
        return "provide.transaction.metadata is off"
    if settings.get("snapshot.mode") == "initial_only":
        return "with snapshot.mode initial_only it does not follow the log"
    return None


def has_slot(endpoints: Endpoints, slot: str) -> bool:
    """Once the slot is whole, the snapshot's moment is fixed, and every later change is streamed."""
    from lab.components.database.connection import query

    whole = "SELECT 1 FROM pg_replication_slots WHERE slot_name = :slot AND confirmed_flush_lsn IS NOT NULL"
    return bool(query(endpoints, whole, slot=slot))


def drop_slot(endpoints: Endpoints, connector: str) -> None:
    """Drop the slot and the publication that the lab has named. A slot keeps the log from being recycled."""
    from lab.components.database.connection import RefusedError, query

    name = slot_of(connector)
    mine = "FROM pg_replication_slots WHERE slot_name = :slot AND database = current_database()"

    def drop() -> None:
        try:
            query(endpoints, f"SELECT pg_drop_replication_slot(slot_name) {mine}", slot=name)
        except RefusedError as refusal:
            if refusal.code == _OBJECT_IN_USE:
                raise NotYet("something still reads it") from None
            raise

    wait_for(f"the replication slot {name} to be free", drop, timeout_s=_RELEASE_TIMEOUT_S)
    query(endpoints, f"DROP PUBLICATION IF EXISTS {name}")


def committed_offset(ask: Callable[[str], Any], settings: Mapping[str, str]) -> Mapping[str, Any]:
    """Return the offset of the connector's last record in Connect. It is empty before the first."""
    stored = (ask("/offsets") or {}).get("offsets", ())
    # Under another prefix it starts afresh.
    own = (each["offset"] for each in stored if each["partition"].get("server") == settings["topic.prefix"])
    return next(own, None) or {}


def position_of(offset: Mapping[str, Any]) -> int:
    """Return the place in the log up to which every transaction has been sent."""
    return int(offset.get("lsn_commit") or offset.get("lsn") or 0)


class LogBacklog(Backlog):
    """This backlog is the snapshot, and the transactions on captured tables that the log held at first sight.

    `ask` gets a path of the connector in Connect's API.
    """

    def __init__(self, context: Context, settings: Mapping[str, str], ask: Callable[[str], Any]) -> None:
        self._context, self._settings, self._ask = context, settings, ask
        self._slot, self._publication = settings["slot.name"], settings["publication.name"]
        self._sends_rows = settings.get("snapshot.mode") not in WITHOUT_ROWS
        self._last_commit: int | None = None
        self._written: Offsets | None = None

    def remaining(self) -> str | None:
        if self._last_commit is None:
            if not has_slot(self._context.endpoints, self._slot):
                return f"its replication slot, {self._slot}, is not there"
            self._last_commit = self._last_unconfirmed_commit()
        offset = committed_offset(self._ask, self._settings)
        if offset.get("snapshot") and not offset.get("snapshot_completed"):
            return f"it is taking its snapshot, and has sent {sum(self._ends().values()):,} records"
        if not offset and not self._has_nothing_to_send():
            return "it has sent nothing yet"
        if (behind := self._last_commit - position_of(offset)) > 0:
            return f"it is {behind:,} bytes behind in the database's log"
        return self._unfinished_transaction()

    def _last_unconfirmed_commit(self) -> int:
        """Read the log through a temporary copy of the slot, which consumes nothing.

        The log's own end will not do: the connector hears nothing of other tables, and never gets there.
        """
        from lab.components.database.connection import connected

        with connected(self._context.endpoints) as connection:
            [[copy]] = connection.run(
                "SELECT slot_name FROM pg_copy_logical_replication_slot("
                "CAST(:slot AS name), CAST('lab_peek_' || pg_backend_pid() AS name), true)",
                slot=self._slot,
            )
            # Each message begins with its kind, and C is a commit.
            [[last]] = connection.run(
                "SELECT max(lsn - '0/0') FROM pg_logical_slot_peek_binary_changes("
                ":copy, NULL, NULL, 'proto_version', '1', 'publication_names', quote_ident(:publication)) "
                "WHERE get_byte(data, 0) = ascii('C')",
                copy=copy,
                publication=self._publication,
            )
        return int(last or 0)

    def _has_nothing_to_send(self) -> bool:
        """Tell whether its snapshot is over and had no rows, in which case it has no offset."""
        from lab.components.database.connection import connected

        with connected(self._context.endpoints) as connection:
            is_streaming = connection.run(
                "SELECT 1 FROM pg_replication_slots JOIN pg_stat_replication ON pid = active_pid "
                "WHERE slot_name = :slot AND state IN ('catchup', 'streaming')",
                slot=self._slot,
            )
            tables = connection.run(
                "SELECT format('%I.%I', schemaname, tablename) "
                "FROM pg_publication_tables WHERE pubname = :name",
                name=self._publication,
            )
            have_rows = (connection.run(f"SELECT 1 FROM {table} LIMIT 1") for [table] in tables)
            return bool(is_streaming) and not (self._sends_rows and any(have_rows))

    def _unfinished_transaction(self) -> str | None:
        """Kafka ends a transaction partition by partition, so the offset may show before the records do."""
        if self._written is None:
            self._written = self._ends()
        client = topics(self._context.datasets.clients)
        readable = client.bounds({topic for topic, _ in self._written})[1]
        is_open = any(readable.get(each, end) < end for each, end in self._written.items())
        return "its last transaction is still open in Kafka" if is_open else None

    def _ends(self) -> Offsets:
        client = topics(self._context.datasets.clients)
        names = {topic for each in (self._ask("/topics") or {}).values() for topic in each["topics"]}
        return client.bounds(names & client.names(), uncommitted=True)[1]
