"""Files of Flink SQL and Avro topics on real servers."""

import hashlib
import shutil
from pathlib import Path

import pytest

from lab.testing import Lab

pytestmark = [pytest.mark.stack, pytest.mark.extended]
SALT = "hunter2'); --"


def test_a_stream_and_a_batch_of_sql_verify_resume_and_name_their_errors(tmp_path, monkeypatch):
    monkeypatch.setenv("SALT", SALT)
    folder = shutil.copytree(Path(__file__).with_name("sql_lab"), tmp_path / "a lab")
    with Lab(tmp_path / "home", file=folder / "lab.yaml", runtime="native", lineage="journal") as lab:
        checks = {each.name: each.status for each in lab.up().checks}
        assert checks["data.private.people.email"] == "passed"
        lab.down()
        lab.up()
        assert len(list(lab.data.records("moves"))) == 4
        counts = {row["country"]: row["people"] for row in lab.data.rows("countries")}
        assert counts == {"DK": 1, "SE": 2}
        hashes = {row["id"]: row["email_hash"] for row in lab.data.rows("contacts")}
        assert hashes[2] == hashlib.sha256(f"{SALT}bo@private.test".encode()).hexdigest()
        assert "people.country" in lab.cli("trace", "crm.countries.country").stdout

        (folder / "count.sql").write_text((folder / "count.sql").read_text().replace("(id)", "(di)"))
        failed = lab.cli("up", exit_code=1)
        assert "count.sql, line 4, in `INSERT OVERWRITE countries`:" in failed.stderr
        assert "Traceback" not in failed.stderr
        written = [*(lab.home / "logs").iterdir(), *lab.home.glob("servers/*/config/*")]
        assert "hunter2" not in str([lab.events(), [path.read_bytes() for path in written if path.is_file()]])
