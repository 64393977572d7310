"""Batches and the real journal. tests/runs has the other cases, on a fake one."""

import os
import subprocess
import sys

import pytest

from lab.lifecycle.home import Home
from lab.resources import EMITTERS
from tests.stack.queries import status

pytestmark = pytest.mark.stack

LAB = """
version: 1
pipelines: {add-up: {engine: command, run: [python, add_up.py]}}
"""
CONTRACT = """
version: 1
exact: true
datasets: {sales: {namespace: "s3://shop", name: sales}}
jobs: {add-up: {namespace: lab, inputs: [sales]}}
"""
JOB = """
import os, pathlib, signal
from lineage_emitters.batch import reported_run
from lineage_emitters.datasets import Dataset

with reported_run("add-up") as run:
    run.reads(Dataset("s3://shop", "sales", {"amount": "long"}))
    if (victim := pathlib.Path("journal.pid")).exists():
        os.kill(int(victim.read_text()), signal.SIGKILL)
        os._exit(1)
"""


@pytest.fixture
def struck(small_lab, tmp_path):
    """A lab whose second run has died together with the journal."""
    (tmp_path / "lab.yaml").write_text(LAB)
    (tmp_path / "add_up.py").write_text(JOB)
    small_lab.up()
    victim = tmp_path / "journal.pid"
    victim.write_text(str(status(small_lab)["services"]["journal"]["pid"]))
    assert "journal" in small_lab.cli("run", "add-up", exit_code=3).stderr
    victim.unlink()
    yield small_lab


def ends(lab):
    runs = {}
    for event in lab.events():
        if event.get("run"):
            runs[event["run"]["runId"]] = event
    return list(runs.values())


def test_up_ends_the_run_and_runs_the_job_again(struck):
    struck.up()
    first, second, third = (event["eventType"] for event in ends(struck))
    # The command may have noticed the journal's death before the job's.
    assert (first, third) == ("COMPLETE", "COMPLETE") and second in ("FAIL", "ABORT")


def test_a_renamed_pipeline_leaves_no_job_that_fails_an_exact_contract(small_lab, tmp_path):
    def declare(name):
        (tmp_path / "lab.yaml").write_text(LAB.replace("add-up", name) + "contract: lineage.yaml\n")
        (tmp_path / "add_up.py").write_text(JOB.replace("add-up", name))
        (tmp_path / "lineage.yaml").write_text(CONTRACT.replace("add-up", name))

    declare("add-up")
    small_lab.up()
    declare("total")
    assert "but those of removed pipelines: add-up" in small_lab.cli("up").stdout
    # The same job fails the contract when no pipeline of the lab has run it.
    subprocess.run(
        [sys.executable, "-"], input=JOB.encode(), env=os.environ | small_lab.env(), cwd=EMITTERS, check=True
    )
    assert "extra job" in small_lab.cli("verify", exit_code=1).stdout


def test_a_contract_that_lists_a_removed_pipelines_job_fails_until_it_is_updated(small_lab, tmp_path):
    (tmp_path / "add_up.py").write_text(JOB)
    (tmp_path / "lineage.yaml").write_text(CONTRACT.replace("exact: true", ""))
    (tmp_path / "lab.yaml").write_text(LAB + "contract: lineage.yaml\n")
    small_lab.up()
    (tmp_path / "add_up.py").write_text(JOB.replace("add-up", "total").replace("sales", "costs"))
    (tmp_path / "lab.yaml").write_text(LAB.replace("add-up", "total") + "contract: lineage.yaml\n")
    small_lab.cli("up", "--no-run")
    assert "removed job" in small_lab.cli("verify", exit_code=1).stdout
    small_lab.run("total")
    small_lab.cli("snapshot", "--update")
    for text in (small_lab.cli("snapshot").stdout, (tmp_path / "lineage.yaml").read_text()):
        assert "total" in text and "add-up" not in text and "sales" not in text
    small_lab.assert_verified()


def test_the_producer_gets_its_options_and_force_runs_only_the_other_batches(small_lab, tmp_path):
    note = "{engine: command, run: [sh, -c, 'echo $0 $@ >> ran', %s], after: [%s]}"
    pipelines = f"pipelines:\n  make: {note % ('make', '')}\n  total: {note % ('total', 'make')}\n"
    (tmp_path / "lab.yaml").write_text(f"version: 1\nproducer: make\n{pipelines}")
    small_lab.up(orders=1_000_000)
    small_lab.cli("up", "--force")
    assert (tmp_path / "ran").read_text().splitlines() == ["make --orders 1000000", "total", "total"]
    assert Home(small_lab.home).state.long_run
