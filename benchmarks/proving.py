"""How long `lab prove` takes: on the demo against another commit, and on a wide Spark lab against `lab up`.

Each figure is the median of whole commands, from an empty home with a warm cache.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from benchmarks.commits import RELEASE, install_commit

WIDE = ("--file", str(Path(__file__).parent / "wide_lab" / "lab.yaml"))
Command = tuple[Path, tuple[str, ...]]


def timed(python: Path, arguments: tuple[str, ...]) -> tuple[float, str]:
    """Return the seconds, and the verdicts if it is a proof."""
    with tempfile.TemporaryDirectory() as folder:
        lab = [str(python), "-P", "-m", "lab"]
        environment = os.environ | {"LAB_HOME": f"{folder}/home"}

        def run(*words: str) -> str:
            done = subprocess.run([*lab, *words], env=environment, cwd=folder, capture_output=True, text=True)
            if done.returncode:
                sys.exit(f"`lab {' '.join(words)}` failed:\n{done.stderr}{done.stdout}")
            return done.stdout

        run("fetch", "--runtime", "native", *(WIDE if WIDE[1] in arguments else ()))
        try:
            began = time.monotonic()
            answer = json.loads(run(*arguments, "--runtime", "native", "--json"))
            seconds = time.monotonic() - began
        finally:
            run("down", "--purge")
    verdicts = Counter(each["verdict"] for each in answer.get("pairs", ()))
    return seconds, ", ".join(f"{count} {verdict}" for verdict, count in sorted(verdicts.items()))


def compare(commands: dict[str, Command], repeats: int) -> None:
    # In turns, so that a machine that slows down does so for both.
    rounds = [{name: timed(*command) for name, command in commands.items()} for _ in range(repeats)]
    medians = {name: statistics.median(each[name][0] for each in rounds) for name in commands}
    for name, seconds in medians.items():
        print(f"{name:36}{seconds:7.1f} s  {rounds[0][name][1]}")
    first, second = medians.values()
    print(f"{'ratio':36}{first / second:7.2f}\n", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--against", default=RELEASE, metavar="COMMIT")
    parser.add_argument("--repeats", type=int, default=1)
    parser.add_argument("--only", choices=["demo", "wide"])
    options = parser.parse_args()
    python = Path(sys.executable)
    if options.only != "wide":
        with tempfile.TemporaryDirectory() as folder:
            try:
                other = install_commit(options.against, Path(folder))
            except LookupError as error:
                parser.error(str(error))
            demo: dict[str, Command] = {
                "The demo's proof": (python, ("prove",)),
                f"The same at {options.against}": (other, ("prove",)),
            }
            compare(demo, options.repeats)
    if options.only != "demo":
        wide: dict[str, Command] = {
            "The wide lab's proof": (python, ("prove", *WIDE)),
            "Its `lab up`, without Marquez": (python, ("up", *WIDE, "--lineage", "journal")),
        }
        compare(wide, options.repeats)


if __name__ == "__main__":
    main()
