"""A batch's run ends in lineage, even if the journal was dead when the job ended."""

import pytest
from msgspec.structs import replace

from lab.lifecycle.home import Home
from tests.stack.looking import status

pytestmark = pytest.mark.stack

LAB = """
version: 1
pipelines: {add-up: {engine: command, run: [python, add_up.py]}}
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


def test_the_late_report_has_the_error_that_the_home_kept(struck):
    home = Home(struck.home)
    home.remember_run("add-up", replace(home.state.runs["add-up"], state="FAILED", error="no sales"))
    struck.up()
    facets = ends(struck)[1]["run"]["facets"]
    assert facets["errorMessage"]["message"] == "no sales" and "lineageLab_orchestrator" in facets


def test_a_batch_that_crashed_the_producer_unheard_is_not_taken_to_have_completed(small_lab, tmp_path):
    (tmp_path / "lab.yaml").write_text(LAB + "producer: add-up\n")
    (tmp_path / "add_up.py").write_text(JOB + '    if pathlib.Path("crash").exists():\n        os._exit(1)\n')
    small_lab.up()
    for fault in (tmp_path / "crash", tmp_path / "journal.pid"):
        fault.write_text(str(status(small_lab)["services"]["journal"]["pid"]))
        small_lab.cli("produce", exit_code=1)
        fault.unlink()
    small_lab.up()
    assert [event["eventType"] for event in ends(small_lab)] == ["COMPLETE", "FAIL", "FAIL"]
