"""`lab`, run as a user runs it."""

import os
import subprocess
import sys
from contextlib import contextmanager


@contextmanager
def running(home, *arguments):
    """A command that is under way, and is killed at the end of the block if it still is."""
    process = subprocess.Popen(
        [sys.executable, "-m", "lab", *map(str, arguments)],
        env={**os.environ, "LAB_HOME": str(home)},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )
    with process:
        try:
            yield process
        finally:
            process.kill()


def await_line(process, words):
    """The first line of its progress that has these words."""
    said = []
    for line in process.stderr:
        if words in line:
            return line
        said.append(line)
    raise AssertionError(f"It ended without saying {words!r}:\n{''.join(said)}")
