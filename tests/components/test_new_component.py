"""A copy of the orchestrator gets one more folder and one more line, and runs a lab on that component."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from lab.resources import ROOT

SHELF = Path(__file__).parent / "shelf"
LAB = """\
version: 1
contract: lineage.yaml
checks: checks.py
datasets:
  quiet: {words: quiet}
  loud: {words: loud}
pipelines:
  fill: {engine: command, run: [python, fill.py]}
  shout: {engine: shout, reads: [quiet], into: loud, after: [fill]}
"""
CONTRACT = """\
version: 1
datasets:
  quiet: {namespace: "shelf://shelf:8000", name: quiet}
  loud: {namespace: "shelf://shelf:8000", name: loud}
jobs:
  shout: {inputs: [quiet], outputs: [loud]}
"""
FILL = """\
import os, httpx
assert "SHELF_TOKEN" not in os.environ
httpx.put(os.environ["SHELF_URL"] + "/quiet", json={words}).raise_for_status()
"""
CHECKS = """\
def check_loud(data):
    assert [row["word"] for row in data.rows("loud")] == {words}
"""


def write_scripts(project, words):
    (project / "fill.py").write_text(FILL.format(words=words))
    (project / "checks.py").write_text(CHECKS.format(words=[word.upper() for word in words]))


@pytest.fixture
def lab(tmp_path):
    copy, project = tmp_path / "checkout", tmp_path / "project"
    shutil.copytree(ROOT / "lab", copy / "lab", ignore=shutil.ignore_patterns("assets"))
    for folder in ("connectors", "emitters", "stacks"):
        (copy / folder).symlink_to(ROOT / folder)
    shutil.copytree(SHELF, copy / "lab" / "components" / "shelf")
    listing = copy / "lab" / "components" / "__init__.py"
    listing.write_text(listing.read_text().replace('"journal",\n', '"journal",\n        "shelf",\n'))

    project.mkdir()
    (project / "lab.yaml").write_text(LAB)
    (project / "lineage.yaml").write_text(CONTRACT)
    variables = {"PYTHONPATH": str(copy), "LAB_HOME": str(tmp_path / "home"), "SHELF_TOKEN": "the user's"}

    def run(*arguments, exit_code=0):
        command = [sys.executable, "-m", "lab", *arguments]
        done = subprocess.run(
            command, cwd=project, env=os.environ | variables, capture_output=True, text=True
        )
        assert done.returncode == exit_code, done.stdout + done.stderr
        return done.stdout if exit_code == 0 else done.stdout + done.stderr

    run.project = project
    yield run
    run("down", "--purge")


def test_a_lab_runs_on_a_component_that_is_one_folder_and_one_line(lab):
    write_scripts(lab.project, ["one", "two"])
    verdict = json.loads(lab("up", "--runtime", "native", "--lineage", "journal", "--json"))
    passed = {check["name"] for check in verdict["checks"] if check["status"] == "passed"}
    assert {"lineage.job.shout", "pipeline.shout", "data.loud"} <= passed
    status = json.loads(lab("status", "--json"))
    assert {name: each["state"] for name, each in status["services"].items()} == {
        "journal": "running",
        "shelf": "running",
    }
    assert status["pipelines"]["shout"]["state"] == "COMPLETED"
    assert f"SHELF_URL={status['services']['shelf']['url']}" in lab("env")
    assert "PUT /loud" in lab("logs", "shelf")

    write_scripts(lab.project, ["three"])
    assert re.search(r"ok +data.loud", lab("up"))

    lab("reset")
    assert "nothing to shout" in lab("run", "shout", exit_code=1)


def test_the_manual_quotes_the_example_as_it_is():
    page = (ROOT / "docs" / "components.md").read_text()
    sources = "".join(path.read_text() for path in SHELF.glob("*.py")) + LAB
    quoted = re.findall(r"(?ms)^```(?:python|yaml)\n(.*?)^```", page)
    assert quoted
    assert [each for each in quoted if each not in sources] == []
