"""The `sql_table` store, on a real PostgreSQL."""

import math
import os
import signal
from datetime import UTC, date, datetime, time
from decimal import Decimal
from uuid import UUID

import psutil
import pytest

from lab.components.database.component import COMPONENT
from lab.components.database.connection import RefusedError, query
from lab.components.database.outside import OutsideDatabase
from lab.components.database.store import SqlTableSpec, SqlTableStore
from lab.core.endpoints import Endpoints
from lab.core.errors import ServiceError
from lab.core.store import BATCH_ROWS, Clients, UnreadableError
from tests.components.database_server import running_database

pytestmark = pytest.mark.stack

HOSTILE = "x\"; DROP TABLE t; -- :a %s $1 '\\"
VALUES = {
    "long": 2**63 - 1,
    "int": -1,
    "boolean": False,
    "float": 0.5,
    "double": -math.inf,
    "decimal(38,10)": Decimal("1234567890123456789012345678.0123456789"),
    "string": f"{HOSTILE}\N{PILE OF POO}\r\n",
    "uuid": UUID(int=7),
    "binary": b"\0\xff",
    "date": date(2024, 2, 29),
    "time": time(1, 2, 3, 4),
    "timestamp": datetime.fromisoformat("2024-02-29T01:02:03.000004"),
    "timestamptz": datetime(2024, 2, 29, 1, 2, 3, tzinfo=UTC),
}


@pytest.fixture(scope="module")
def database(tmp_path_factory):
    with running_database(tmp_path_factory.mktemp("a home")) as running:
        yield running


def table(database, name, rows=(), **keys):
    store = SqlTableStore(SqlTableSpec(name, **keys), Clients(database.endpoints))
    store.create(1)
    if rows:
        store.load(rows)
    return store


def test_every_type_and_name_comes_back_as_it_went_in(database):
    columns = {HOSTILE: "int", "tags": ["string"], "blobs": ["binary"], "home": {"city": "string"}}
    columns |= {kind: kind for kind in VALUES}
    full = {HOSTILE: 1, "tags": ['a,"b"', None], "blobs": [b"\0"], "home": {"city": "Köln"}, **VALUES}
    blank = dict.fromkeys(full) | {HOSTILE: 2}
    store = table(database, f"{HOSTILE}.{HOSTILE}", [blank, full], columns=columns, key=(HOSTILE,))
    assert list(store.read()) == store.arrow().to_pylist() == [full, blank]
    assert list(store.scan()) == [{name: [value, blank[name]] for name, value in full.items()}]
    assert store.version() != "absent"
    store.delete()
    assert (store.exists(), store.version(), list(store.scan())) == (False, "absent", [])


def test_a_table_is_ready_for_change_data_capture(database):
    table(database, "captured", columns={"id": "long"})
    asked = "SELECT current_setting('wal_level'), relreplident FROM pg_class WHERE relname = 'captured'"
    assert query(database.endpoints, asked) == [["logical", "f"]]


def test_a_seed_is_loaded_whole_or_not_at_all(database):
    store = table(database, "whole", columns={"id": "long", "name": "string"}, key=("id",))
    rows = [{"id": number, "name": ""} for number in range(BATCH_ROWS + 1)]
    with pytest.raises(RefusedError, match="duplicate key"):
        store.load([*rows, rows[0]])
    assert store.is_empty()
    store.load(rows)
    assert list(store.read()) == rows


def test_the_version_follows_the_content_alone(database):
    store = table(database, "versioned", columns={"t": "long", "name": "string"})

    def after(statement):
        query(database.endpoints, statement)
        return store.version()

    versions = [
        store.version(),
        after("ALTER TABLE versioned RENAME name TO title"),
        after("INSERT INTO versioned VALUES (1, NULL), (2, 'b')"),
        after("UPDATE versioned SET title = '' WHERE t = 1"),
        after("DELETE FROM versioned WHERE t = 2"),
    ]
    assert len(set(versions)) == len(versions)
    assert after("UPDATE versioned SET t = t") == versions[-1]


def test_a_table_without_columns_is_left_to_a_job_and_may_be_a_view(database):
    source = table(database, "under", [{"id": 1}], columns={"id": "long"})
    view = table(database, "marts.over")
    with pytest.raises(UnreadableError, match=r"marts\.over cannot be read.*does not exist"):
        list(view.read())
    query(database.endpoints, "CREATE VIEW marts.over AS SELECT 2 / id AS ratio FROM under")
    assert view.arrow().to_pylist() == [{"ratio": 2}]
    query(database.endpoints, "DELETE FROM under")
    assert view.arrow().column_names == ["ratio"]
    view.delete()
    assert (view.exists(), source.exists()) == (False, True)
    query(database.endpoints, "CREATE VIEW marts.over AS SELECT * FROM under")
    source.delete()
    assert not view.exists()


@pytest.mark.parametrize(
    ("password", "options", "said"),
    [("hunter2", "", "password authentication failed"), ("lineage-lab", "?sslmode=require", "refuses SSL")],
)
def test_an_outside_database_that_refuses_says_why(database, password, options, said):
    outside = OutsideDatabase(database.endpoints.url("database") + options, "lab", password)
    with pytest.raises(ServiceError, match=said) as refusal:
        COMPONENT.check_outside(None, Endpoints("lab", {"database": COMPONENT.outside_endpoint(outside)}))
    assert password not in str(refusal.value)


def test_it_listens_on_loopback_and_keeps_rows_and_slots_over_a_kill(database):
    store = table(database, "kept", [{"id": 1}], columns={"id": "long"})
    query(database.endpoints, "SELECT pg_create_logical_replication_slot('kept', 'pgoutput')")
    pid = database.runtime.instances()["database"].pid
    listening = [each.laddr.ip for each in psutil.Process(pid).net_connections() if not each.raddr]
    assert listening == ["127.0.0.1"]
    os.kill(pid, signal.SIGKILL)
    database.runtime.stop(["database"])
    with pytest.raises(ServiceError, match="does not answer"):
        store.exists()
    database.start()
    assert list(store.read()) == [{"id": 1}]
    assert query(database.endpoints, "SELECT slot_name FROM pg_replication_slots") == [["kept"]]
