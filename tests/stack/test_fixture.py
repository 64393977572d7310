"""The `lab` fixture leaves a project's lab as it found it. The lab is one command, so no JVM starts."""

import pytest

from lab.testing import Lab
from tests.stack.queries import status

pytestmark = pytest.mark.stack

LAB = "version: 1\npipelines:\n  greet: {engine: command, run: [python, greet.py]}\n"
JOB = """
from lineage_emitters.batch import reported_run
from lineage_emitters.datasets import Dataset

with reported_run("greet") as run:
    run.writes(Dataset("file", "greeting"))
"""


def test_a_stopped_lab_stays_stopped_and_a_running_one_keeps_running(pytester):
    pytester.makefile(".yaml", lab=LAB)
    pytester.makepyfile(greet=JOB, test_it="def test(lab): lab.assert_edges('greet', outputs=['greeting'])")
    with Lab(pytester.path / ".lab", runtime="native", lineage="journal") as own:
        own.up()
        running = status(own)["services"]
        pytester.runpytest_subprocess().assert_outcomes(passed=1)
        assert status(own)["services"] == running

        own.down()
        pytester.runpytest_subprocess().assert_outcomes(passed=1)
        assert status(own)["services"]["journal"]["state"] == "stopped"
    assert not own.home.exists()
