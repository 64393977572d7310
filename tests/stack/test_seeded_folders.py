"""A lab of folders alone, which needs no JVM, is seeded, queried, edited and reset."""

import json
from decimal import Decimal

import pytest

from lab.testing import Lab

LAB = """
version: 1
checks: checks.py
pipelines: {}
datasets:
  staff:
    bucket: landing
    prefix: staff
    columns: {id: long, pay: "decimal(10,2)", tags: [string]}
    key: [id]
    seed: fixtures/staff.csv
  notes: {bucket: landing, prefix: notes}
"""
CHECKS = """
def check_staff(data):
    return f"{data.query('select count(*) as n from staff')[0]['n']} people"
"""


@pytest.mark.stack
def test_a_seed_is_loaded_once_and_can_be_queried(tmp_path):
    (tmp_path / "fixtures").mkdir()
    (tmp_path / "lab.yaml").write_text(LAB)
    (tmp_path / "checks.py").write_text(CHECKS)
    seed = tmp_path / "fixtures/staff.csv"
    with Lab(tmp_path / "home", file=tmp_path / "lab.yaml", runtime="native", lineage="journal") as lab:
        seed.write_text("id,pay,tags\n1,12.50,[]\n2,much,[]\n")
        refusal = lab.cli("up", "--file", tmp_path / "lab.yaml", exit_code=2).stderr
        assert "staff.csv, line 3: pay 'much' is not a number" in refusal
        assert not lab.home.exists()

        seed.write_text('id,pay,tags\n1,12.50,"[""a""]"\n2,,[]\n')
        lab.up()
        lab.down()
        assert "The lab is not running" in lab.cli("peek", "staff", exit_code=3).stderr
        assert {check.name: check.detail for check in lab.up().checks}["data.staff"] == "2 people"
        assert lab.data.peek("staff", 1) == [{"id": 1, "pay": Decimal("12.50"), "tags": ["a"]}]
        assert lab.data.peek("notes") == []
        assert json.loads(lab.cli("peek", "staff", "--last", "-n1", "--json").stdout)["rows"][0]["id"] == 2
        assert lab.cli("query", "select sum(pay) pay from staff", "--format=csv").stdout == "pay\n12.50\n"

        seed.write_text("id,pay,tags\n3,1,[]\n")
        (tmp_path / "checks.py").write_text(f"{CHECKS}\ndef check_typo(data):\n    data.query('from staf')\n")
        failed = {check.name: check.detail for check in lab.verify().checks if check.status == "failed"}
        assert failed.keys() == {"seed.staff", "data.typo"}
        assert "has changed since it was loaded" in failed["seed.staff"]

        seed.write_text("id,pay,tags\n3,1,[]\n3,2,[]\n")
        assert "id '3' is also the key of line 2" in lab.cli("reset", exit_code=2).stderr
        assert len(lab.data.peek("staff")) == 2

        seed.write_text("id,pay,tags\n3,1,[]\n")
        lab.cli("reset")
        assert lab.data.query("select id from staff") == [{"id": 3}]
