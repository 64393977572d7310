"""The journal's container has only the mounted code and the packages of its own lock."""

import re
import subprocess
import sys
from importlib.metadata import distribution
from pathlib import Path
from shutil import copytree

from lab.resources import JOBS, STACKS
from lab.runtimes.compose.project import _PACKAGES

PROGRAM = """
import sys
from pathlib import Path
import lab.web.__main__, lab.web.live_model, lab.report.page
from lab.lineage.contracts.contract import load_contract
print(len(load_contract(Path(sys.argv[1])).jobs))
"""


def test_the_journal_and_its_page_load_with_nothing_else(tmp_path):
    for package in _PACKAGES:
        copytree(package, tmp_path / package.name)
    for name in re.findall(
        r"^([\w-]+)==", (STACKS / "locks" / "python-journal.txt").read_text(), re.MULTILINE
    ):
        installed = distribution(name)
        for top in {file.parts[0] for file in installed.files} - {"..", "__pycache__"}:
            (tmp_path / top).symlink_to(Path(installed.locate_file(top)))
    command = [sys.executable, "-S", "-E", "-c", PROGRAM, JOBS / "lineage.yaml"]
    loaded = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (loaded.stderr, loaded.stdout) == ("", "5\n")
