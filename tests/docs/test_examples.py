"""The example files of the pages on the demo and on seed files."""

import subprocess

import pytest
from lineage_seeds import SeedError

from lab.resources import ROOT
from tests.docs.transcripts import blocks
from tests.jobs.producing import COMMAND, environment


def block(page, language):
    (found,) = blocks((ROOT / "docs" / page).read_text(), language)
    return found


def test_the_demo_reads_its_example_orders(tmp_path):
    (tmp_path / "orders.csv").write_text(block("demo.md", "csv"))
    command = [*COMMAND, "--dry-run", "--input", tmp_path / "orders.csv"]
    printed = subprocess.run(command, capture_output=True, text=True, env=environment(), check=True)
    assert (printed.stdout.count('"order_id":"A-100'), printed.stderr) == (2, "")


def test_the_seed_example_prints_its_rows_or_the_error_shown(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    staff = 'id,name,salary,hired\n1,Ann,"$1,200.50",2020-01-31\n'
    (tmp_path / "staff.csv").write_text(staff)
    exec(block("seeds.md", "python"))
    assert capsys.readouterr().out == "2 Ann 1200.50\n"
    (tmp_path / "staff.csv").write_text(f"{staff}2,Bo,,03/04/2025\n")
    with pytest.raises(SeedError) as raised:
        exec(block("seeds.md", "python"))
    assert f"{raised.value}\n" == block("seeds.md", "text")
