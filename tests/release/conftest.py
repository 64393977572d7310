"""The last release, installed from this repository's history and its own lock."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

from benchmarks.commits import RELEASE, install_commit
from lab.resources import ROOT


@dataclass(frozen=True)
class Installation:
    python: Path
    root: Path

    def run(self, *arguments, home=None, cwd=None, exit_codes=(0,)):
        variables = {"LAB_HOME": str(home)} if home else {}
        result = subprocess.run(
            [self.python, "-P", *arguments],
            env=os.environ | variables,
            cwd=cwd,
            capture_output=True,
            text=True,
        )
        assert result.returncode in exit_codes, result.stderr + result.stdout
        return result

    def lab(self, *arguments, **options):
        return self.run("-m", "lab", *arguments, **options)

    def json(self, *arguments, **options):
        return json.loads(self.lab(*arguments, "--json", **options).stdout)


@pytest.fixture(scope="session")
def current():
    return Installation(Path(sys.executable), ROOT)


@pytest.fixture(scope="session")
def released(tmp_path_factory):
    root = tmp_path_factory.mktemp("release")
    try:
        return Installation(install_commit(RELEASE, root), root)
    except LookupError as error:
        (pytest.fail if os.environ.get("LAB_TEST_REQUIRE_ALL") else pytest.skip)(str(error))
