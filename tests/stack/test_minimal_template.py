"""`lab init --template minimal`, run as it is and then with the edit that its job suggests."""

import pytest

from lab.testing import Lab

pytestmark = pytest.mark.stack


def test_it_verifies_until_the_hash_is_taken_out(tmp_path):
    folder = tmp_path / "mine"
    with Lab(tmp_path / "home") as own:
        own.cli("init", folder, "--template", "minimal")
        said = own.cli(
            "up", "--file", folder / "lab.yaml", "--runtime", "native", "--lineage", "journal"
        ).stdout
        print(said)
        assert "ok    lineage.columns.contacts.*" in said and "ok    lineage.private.people.email" in said
        assert sorted(row["name"] for row in own.data.rows("contacts")) == ["Ada", "Bo", "Cyrus"]

        job = folder / "contacts.py"
        job.write_text(job.read_text().replace('F.sha2("email", 256)', 'F.lower("email")'))
        said = own.cli("up", exit_code=1).stdout
        print(said)
        assert "FAIL  lineage.private.people.email" in said and "contacts.email_hash" in said
