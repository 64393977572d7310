"""`make fresh-starts`: `lab up` from an empty home, again and again, with no process left after each."""

import argparse
import contextlib
import statistics
import sys
import tempfile
import time
from pathlib import Path

import psutil

from lab.testing import Lab


def processes_of(home: Path) -> set[psutil.Process]:
    """Found by the LAB_HOME that they inherit, so without trusting the lab's own records."""
    found: set[psutil.Process] = set()
    for process in psutil.process_iter():
        with contextlib.suppress(psutil.Error):
            if process.environ().get("LAB_HOME") == str(home):
                found |= {process, *process.children(recursive=True)}
    return found


def _is_alive(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=20)
    seconds = []
    for number in range(1, parser.parse_args().runs + 1):
        with tempfile.TemporaryDirectory() as folder, Lab(Path(folder, "home"), runtime="native") as lab:
            began = time.monotonic()
            verdict = lab.up()
            seconds.append(time.monotonic() - began)
            # PostgreSQL's children overwrite their environment, so they are known only while it lives.
            started = processes_of(lab.home)
            lab.down()
            if left := {each for each in started | processes_of(lab.home) if _is_alive(each)}:
                sys.exit(f"Run {number} left these behind: {left}")
        print(
            f"{number:3}  {seconds[-1]:.0f} s, {len(verdict.checks)} checks in {verdict.lineage}, "
            f"none of {len(started)} processes left",
            flush=True,
        )
    print(f"All passed: {min(seconds):.0f} to {max(seconds):.0f} s, median {statistics.median(seconds):.0f}.")


if __name__ == "__main__":
    main()
