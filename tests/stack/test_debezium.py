"""Changes flow through the real PostgreSQL, Debezium, Apicurio's Avro converter and Iceberg's sink."""

import contextlib
import itertools
import os
import shutil
import signal
import threading
from collections import Counter
from datetime import UTC, date, datetime
from decimal import Decimal
from pathlib import Path

import pytest
from pg8000.native import Connection, DatabaseError, InterfaceError

from lab.core.waiting import NotYet, wait_for
from lab.testing import Lab
from tests.stack.queries import status

pytestmark = [pytest.mark.stack, pytest.mark.extended]

FIRST_BATCH = {("I", 1): 1, ("I", 2): 1, ("I", 3): 1, ("U", 1): 1, ("D", 2): 1}


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(Path(__file__).with_name("debezium_lab"), tmp_path / "my lab")


@pytest.fixture
def own(folder):
    with Lab(folder / ".lab", file=folder / "lab.yaml", runtime="native", lineage="journal") as lab:
        lab.up()
        yield lab


def connect(lab):
    given = {name.removeprefix("DATABASE_"): value for name, value in lab.env().items()}
    return Connection(
        given["USER"], given["HOST"], given["NAME"], int(given["PORT"]), password=given["PASSWORD"]
    )


def sql(lab, statement):
    with connect(lab) as database:
        return database.run(statement)


def history(lab):
    return Counter((row["_cdc"]["op"], row["id"]) for row in lab.data.rows("history"))


def column_edges(lab):
    return {
        (f"{each.source.name}.{each.source.field}", f"{each.target.name}.{each.target.field}")
        for each in lab.graph().column_edges
    }


def expected_edges():
    captured = {"staff": ["id", "email", "pay", "born", "hired"], "sites": ["id", "city"]}
    return {
        (f"lab.public.{table}.{column}", f"cdc.public.{table}.{column}")
        for table, columns in captured.items()
        for column in columns
    } | {(f"cdc.public.staff.{column}", f"hr/history.{column}") for column in ("id", "pay", "born", "hired")}


def check_first_start(lab):
    assert history(lab) == FIRST_BATCH
    (updated,) = (row for row in lab.data.rows("history") if row["_cdc"]["op"] == "U")
    assert (updated["pay"], updated["born"]) == (Decimal("11.50"), date(1990, 1, 2))
    assert updated["hired"] == datetime(2020, 3, 4, 5, 6, 7, tzinfo=UTC)
    assert column_edges(lab) == expected_edges()
    datasets = {each.name: each for each in lab.graph().datasets}
    assert datasets["lab.public.staff"].namespace == "postgres://database:5432"
    assert [each.name for each in datasets["hr/history"].aliases] == ["hr.history"]
    assert "unknown" not in lab.cli("trace", "hr.history").stdout.lower()


def check_restart(lab):
    """The new run hears nothing of the sites, and must keep their edges."""
    lab.down()
    lab.up()
    sql(lab, "INSERT INTO staff (id) VALUES (4)")
    lab.assert_verified()
    assert history(lab) == FIRST_BATCH | {("I", 4): 1}
    assert column_edges(lab) == expected_edges()


def check_altered_table(lab):
    sql(lab, "ALTER TABLE staff RENAME pay TO salary; INSERT INTO staff (id, salary) VALUES (5, 1)")
    lab.verify()
    lab.assert_column("cdc.public.staff.salary", ["lab.public.staff.salary"])
    (topic,) = (each for each in lab.graph().datasets if each.name == "cdc.public.staff")
    assert {each.name for each in topic.fields} == {"id", "email", "salary", "born", "hired"}


def check_reset_and_removal(lab, folder):
    left = (
        "SELECT slot_name::text FROM pg_replication_slots UNION ALL SELECT pubname::text FROM pg_publication"
    )
    assert len(sql(lab, left)) == 2
    lab.cli("reset")
    assert sql(lab, left) == []
    lab.up()
    assert history(lab) == FIRST_BATCH

    text = (folder / "lab.yaml").read_text()
    (folder / "lab.yaml").write_text(text.partition("  capture:")[0] + "producer: edit\n")
    lab.cli("up", exit_code=None)
    assert sql(lab, left) == []

    # Connect was not there to forget its offsets, and they must not keep it from a new snapshot.
    (folder / "lab.yaml").write_text(text)
    lab.up()
    assert history(lab) == Counter(FIRST_BATCH) + Counter([("I", 1), ("I", 3)])


def test_changes_reach_the_history_with_their_lineage(own, folder):
    check_first_start(own)
    check_restart(own)
    check_altered_table(own)
    check_reset_and_removal(own, folder)


def kill_amid_changes(lab, server, ids):
    """Kill the server once the topic shows that the changes have begun to flow."""
    database, is_over = connect(lab), threading.Event()
    pid = status(lab)["services"][server]["pid"]
    seen = len(list(lab.data.records("staff_changes")))

    def insert():
        with contextlib.suppress(DatabaseError, InterfaceError, OSError), database:
            while not is_over.wait(0.01):
                first = next(ids)
                database.run(f"INSERT INTO staff (id) SELECT generate_series({first}, {first + 4})")

    def flowing():
        if len(list(lab.data.records("staff_changes"))) < seen + 500:
            raise NotYet

    writer = threading.Thread(target=insert)
    writer.start()
    try:
        wait_for("changes in the topic", flowing, timeout_s=60)
        os.kill(pid, signal.SIGKILL)
    finally:
        is_over.set()
        writer.join()


def test_a_kill_loses_and_doubles_no_change(own):
    ids = itertools.count(100, 5)
    for server in ("connect", "database", "schema-registry"):
        kill_amid_changes(own, server, ids)
        own.up()
        inserted = sql(own, "SELECT id FROM staff WHERE id >= 100")
        assert history(own) == FIRST_BATCH | {("I", each): 1 for [each] in inserted}, server
