"""When Debezium and Iceberg's sink have caught up. The database is real; Kafka and Connect are fakes."""

from types import SimpleNamespace

import pytest

from lab.components.connect import debezium, iceberg_sink, missed_tables
from lab.components.database.connection import query
from lab.components.database.store import SqlTableSpec
from lab.components.kafka import consumers
from lab.core.engine import RunRef
from lab.core.store import Record
from tests.components.database_server import running_database

SLOT = debezium.slot_of("Capture-1")
CHANGES, CONTROL = ("changes", 0), ("control-iceberg", 0)


class Kafka:
    def __init__(self):
        self.records, self.groups, self.open = {CHANGES: [], CONTROL: []}, {}, 0

    def names(self):
        return {topic for topic, _ in self.records}

    def bounds(self, topics, uncommitted=False):
        ends = {each: len(values) for each, values in self.records.items() if each[0] in topics}
        return dict.fromkeys(ends, 0), {each: end + self.open * uncommitted for each, end in ends.items()}

    def committed(self, group):
        return dict(self.groups.get(group, {}))

    def between(self, first, end):
        for each in first:
            yield from (
                Record(0, at, 0, None, self.records[each][at]) for at in range(first[each], end[each])
            )


def context_of(kafka, endpoints=None):
    return SimpleNamespace(
        endpoints=endpoints, datasets=SimpleNamespace(clients=SimpleNamespace(get=lambda _: kafka))
    )


def test_the_sink_is_awaited_until_its_files_are_in_the_table():
    kafka = Kafka()
    kafka.records[CHANGES] += [b"a", b"b"]
    backlog = iceberg_sink.CommitBacklog(context_of(kafka), RunRef("sink", "1"), "sink", ["changes"], {})
    assert "2 records behind" in backlog.remaining()
    kafka.groups["sink"] = {CHANGES: 2}
    kafka.records[CONTROL] += [b"start", b'{"name":"data_files"}', b"complete"]
    assert "not been committed" in backlog.remaining()
    kafka.groups["sink-coord"] = {CONTROL: 1}
    assert "not been committed" in backlog.remaining()
    kafka.groups["sink-coord"] = {CONTROL: 2}
    assert backlog.remaining() is None


def test_a_group_that_stands_still_is_read_behind_only_once(monkeypatch):
    monkeypatch.setattr(consumers, "_PEEK_AFTER_S", -1)
    kafka, looks = Kafka(), []
    kafka.records[CHANGES] += [b"a", b"marker"]
    kafka.between = lambda first, _: looks.append(first) or (each for each in [b"a"][first[CHANGES] :])
    backlog = consumers.GroupBacklog(context_of(kafka), RunRef("job", "1"), "job", ["changes"])
    assert all("2 records behind" in backlog.remaining() for _ in range(3))
    kafka.groups["job"] = {CHANGES: 1}
    assert backlog.remaining() is None
    assert looks == [{CHANGES: 0}, {CHANGES: 1}]


@pytest.fixture(scope="module")
def database(tmp_path_factory):
    with running_database(tmp_path_factory.mktemp("database")) as running:
        query(running.endpoints, "CREATE TABLE staff (id int PRIMARY KEY); CREATE TABLE notes (id int)")
        yield running.endpoints


@pytest.fixture
def source(database):
    """The connector as the lab sees it, with a slot that no one reads."""
    query(database, f"CREATE PUBLICATION {SLOT} FOR TABLE staff")
    query(database, "SELECT 1 FROM pg_create_logical_replication_slot(:slot, 'pgoutput')", slot=SLOT)
    seen = SimpleNamespace(offset=None, kafka=Kafka())

    def ask(path):
        offsets = {"earlier": {"lsn_commit": 2**60}, "cdc": seen.offset}
        listed = [{"partition": {"server": prefix}, "offset": each} for prefix, each in offsets.items()]
        return {"offsets": listed} if path == "/offsets" else {"it": {"topics": ["changes"]}}

    settings = {"slot.name": SLOT, "publication.name": SLOT, "topic.prefix": "cdc"}
    seen.backlog = lambda: debezium.LogBacklog(context_of(seen.kafka, database), settings, ask)
    yield seen
    debezium.drop_slot(database, "Capture-1")
    assert query(database, "SELECT 1 FROM pg_replication_slots UNION SELECT 1 FROM pg_publication") == []


def end_of_log(database):
    return int(query(database, "SELECT pg_current_wal_lsn() - '0/0'")[0][0])


@pytest.mark.stack
def test_debezium_is_awaited_up_to_the_last_commit_on_its_tables(database, source):
    source.offset = {"lsn_commit": end_of_log(database)}
    query(database, "INSERT INTO notes VALUES (1)")
    assert source.backlog().remaining() is None

    query(database, "INSERT INTO staff VALUES (1), (2)")
    committed = end_of_log(database)
    query(database, "INSERT INTO notes VALUES (2)")
    backlog = source.backlog()
    assert "behind in the database's log" in backlog.remaining()
    source.offset["lsn"] = committed
    assert "behind in the database's log" in backlog.remaining()

    query(database, "INSERT INTO staff VALUES (3)")
    source.offset, source.kafka.open = {"lsn_commit": committed}, 1
    assert "still open in Kafka" in backlog.remaining()
    source.kafka.records[CHANGES].append(b"change")
    assert backlog.remaining() is None
    assert source.backlog().remaining()


@pytest.mark.stack
def test_a_snapshot_is_awaited_though_the_log_holds_nothing(database, source):
    backlog = source.backlog()
    assert backlog.remaining() == "it has sent nothing yet"
    source.offset = {"lsn": end_of_log(database), "snapshot": "INITIAL", "snapshot_completed": False}
    assert "taking its snapshot" in backlog.remaining()
    source.offset["snapshot_completed"] = True
    assert backlog.remaining() is None


@pytest.mark.stack
def test_a_table_of_which_debezium_hears_nothing_is_named(database, source):
    context = context_of(source.kafka, database)
    datasets = {name: SqlTableSpec(sql_table=name) for name in ("staff", "notes", "not_yet")}
    context.lab = SimpleNamespace(file=SimpleNamespace(datasets=datasets))
    settings = {"publication.name": SLOT, "topic.prefix": "cdc", "table.include.list": "public.staff"}

    def missed(*reads, **more):
        return missed_tables.first_missed(context, reads, settings | more)

    sent = source.kafka.records["cdc.public.staff", 0] = []
    query(database, "TRUNCATE staff")
    assert missed("staff", "not_yet") is None
    assert "does not capture public.notes" in missed("staff", "notes")
    query(database, "INSERT INTO staff VALUES (1)")
    assert "public.staff has rows that no snapshot has sent" in missed()
    assert missed(transforms="route") is None
    assert missed(**{"snapshot.mode": "no_data"}) is None
    sent.append(b"row")
    assert missed() is None
    query(database, "DROP TABLE staff; CREATE TABLE staff (id int PRIMARY KEY)")
    assert "public.staff is not in its publication" in missed()
