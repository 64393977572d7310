"""The last release, installed from this repository's history and its own lock."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest
from uv import find_uv_bin

from lab.artifacts.pypi import uv_environment
from lab.resources import ROOT

RELEASE = "464024f"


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
    source = subprocess.run(["git", "archive", RELEASE], cwd=ROOT, capture_output=True)
    if source.returncode:
        reason = f"this checkout has no commit {RELEASE}; `git fetch --unshallow` gets it"
        pytest.fail(reason) if os.environ.get("LAB_TEST_REQUIRE_ALL") else pytest.skip(reason)
    root = tmp_path_factory.mktemp("release")
    subprocess.run(["tar", "-x"], input=source.stdout, cwd=root, check=True)
    python = root / ".venv" / "bin" / "python"
    install = ["pip", "install", "--python", python, "--no-deps"]
    for arguments in (
        ["venv", "--python", sys.executable],
        [*install, "--require-hashes", "-r", "stacks/locks/python-lab.txt"],
        [*install, "--editable", "."],
    ):
        subprocess.run([find_uv_bin(), "--quiet", *arguments], cwd=root, env=uv_environment(root), check=True)
    return Installation(python, root)
