"""Private columns through real Spark, whose listener loses the source of a partitioned MERGE and of a UDF."""

import json
from pathlib import Path

import pytest

from lab.testing import Lab

pytestmark = pytest.mark.stack


def test_a_hash_passes_and_raw_copies_fail_in_lineage_and_in_the_data(tmp_path):
    file = Path(__file__).with_name("privacy_lab") / "lab.yaml"
    with Lab(tmp_path / "home") as lab:
        flags = ["--file", file, "--runtime", "native", "--lineage", "journal", "--json"]
        ran = lab.cli("up", *flags, exit_code=1)
    checks = {check["name"]: check for check in json.loads(ran.stdout)["checks"]}

    assert {name for name, check in checks.items() if check["status"] != "passed"} == {
        f"{witness}.private.{source}.email"
        for witness in ("lineage", "data")
        for source in ("leads", "staff")
    }
    assert "for 2 distinct values, and found none" in checks["data.private.customers.email"]["detail"]
    for source, copy in (("leads", "merged"), ("staff", "greeted")):
        assert f"{copy}.contact" in checks[f"lineage.private.{source}.email"]["detail"]
        found, _remedy = checks[f"data.private.{source}.email"]["detail"].splitlines()
        assert found == f"values of {source}.email are in {copy}.contact: 2 rows"
        assert f"@{source}.test" not in ran.stdout + ran.stderr
