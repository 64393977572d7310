"""A purge drops Debezium's slot in an outside database. The database is real; the run is only a record."""

import json

import pytest

from lab.components.connect.debezium import slot_of
from lab.components.database.connection import query
from lab.testing import Lab
from tests.components.database_server import running_database

SLOT = slot_of("capture")
HELD = "SELECT slot_name FROM pg_replication_slots UNION ALL SELECT pubname FROM pg_publication"


def has_captured(lab):
    lab.up()
    lab.down()
    state = json.loads((lab.home / "state.json").read_text())
    state["runs"]["capture"] = {"engine": "connect", "id": "1", "definition": "", "state": "ABORTED"}
    (lab.home / "state.json").write_text(json.dumps(state))


@pytest.mark.stack
@pytest.mark.parametrize("trouble", [None, "no lab file", "no database"])
def test_a_purge_drops_the_labs_slot_or_says_how(tmp_path, trouble):
    file = tmp_path / "lab.yaml"
    with running_database(tmp_path / "server") as server:
        database = server.endpoints
        for name in (SLOT, "theirs"):
            query(database, f"CREATE PUBLICATION {name}")
            query(database, f"SELECT 1 FROM pg_create_logical_replication_slot('{name}', 'pgoutput')")
        service = {"url": database.environment()["DATABASE_URL"]}
        datasets = {"staff": {"sql_table": "staff", "columns": {"id": "long"}}}
        lab_file = {"version": 1, "services": {"database": service}, "datasets": datasets, "pipelines": {}}
        file.write_text(json.dumps(lab_file))
        with Lab(tmp_path / ".lab", file=file, runtime="native", lineage="journal") as lab:
            has_captured(lab)
            if trouble == "no lab file":
                file.unlink()
            elif trouble:
                server.runtime.stop(["database"])
            said = lab.cli("down", "--purge").stderr
            assert not lab.home.exists()
        if trouble == "no database":
            server.start()
        _, warned, statements = " ".join(said.split()).partition("Run there: ")
        assert bool(warned) == bool(trouble)
        for statement in statements.split(";")[:-1]:
            query(database, statement)
        assert query(database, HELD) == [["theirs"]] * 2


@pytest.mark.stack
@pytest.mark.extended
def test_a_lab_that_ran_on_its_own_database_leaves_the_named_one_alone(tmp_path):
    """The scratch lab of `lab prove` is one."""
    file = tmp_path / "lab.yaml"
    file.write_text("version: 1\npipelines: {}\ndatasets: {staff: {sql_table: staff, columns: {id: long}}}\n")
    with (
        running_database(tmp_path / "server") as server,
        Lab(tmp_path / ".lab", file=file, runtime="native", lineage="journal") as lab,
    ):
        query(server.endpoints, f"CREATE PUBLICATION {SLOT}")
        has_captured(lab)
        url = server.endpoints.environment()["DATABASE_URL"]
        file.write_text(f"{file.read_text()}services: {{database: {{url: '{url}'}}}}")
        assert "Run there" not in lab.cli("down", "--purge").stderr
        assert query(server.endpoints, HELD) == [[SLOT]]
