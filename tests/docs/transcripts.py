"""Run the `console` blocks of a page, as its reader would.

A line `$ COMMAND` must exit 0, or 1 if it says `# exits 1`. Each line below it must be part of a line that
the command prints, in order. `…` stands for anything, and spacing does not count.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

from lab.resources import JOBS, ROOT


def sections(page):
    text = (ROOT / "docs" / page).read_text()
    return dict(re.findall(r"^#{2,3} ([^\n]+)\n(.*?)(?=^#{2,3} |\Z)", text, re.MULTILINE | re.DOTALL))


def blocks(text, language):
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.MULTILINE | re.DOTALL)


def follow(text, folder, home):
    """`folder` stands for the checkout."""
    if not (folder / "jobs").exists():
        (folder / "jobs").symlink_to(JOBS)
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    steps = re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", "".join(blocks(text, "console")), re.MULTILINE)
    assert steps
    for command, expected in steps:
        result = subprocess.run(
            command,
            shell=True,
            cwd=folder,
            env=os.environ | {"PATH": path, "LAB_HOME": str(home)},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
        )
        transcript = f"$ {command}\n{result.stdout}"
        print(transcript)
        assert result.returncode == ("# exits 1" in command), transcript
        printed = (" ".join(line.split()) for line in result.stdout.splitlines())
        for line in expected.splitlines():
            pattern = ".*".join(re.escape(" ".join(part.split())) for part in line.split("…"))
            assert any(re.search(pattern, each) for each in printed), f"Missing: {line}\n{transcript}"
