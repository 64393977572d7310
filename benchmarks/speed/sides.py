"""The two installations that are compared, and a scratch lab of either."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmarks.commits import install_commit
from lab.core.server import WARM_UP_FOLDER
from lab.definition.settings import read_settings
from lab.resources import ROOT

NATIVE = ["--runtime", "native"]
Figures = dict[str, Any]
# A lab skips work in CI. The others are `make bench`'s own, and would reach the `make` that it measures.
_NOT_INHERITED = ("CI", "PYTHONPATH", "ARGS", "MAKEFLAGS", "MAKELEVEL")


@dataclass(frozen=True)
class Side:
    root: Path
    python: Path
    # None for the checkout, with whatever is not committed yet.
    commit: str | None = None

    @property
    def lab(self) -> list[str]:
        return [str(self.python), "-P", "-m", "lab"]


THIS = Side(ROOT, Path(sys.executable))


def install(commit: str, root: Path) -> Side:
    python = install_commit(commit, root)
    # uv writes no bytecode, which the first sample would pay for. Some packages hold files that fail.
    subprocess.run([python, "-m", "compileall", "-qq", "-j0", root], capture_output=True, check=False)
    return Side(root, python, commit)


@dataclass(frozen=True)
class Scratch:
    side: Side
    folder: Path
    variables: Mapping[str, str]

    @property
    def home(self) -> Path:
        return self.folder / "home"

    @property
    def state(self) -> Any:
        return json.loads((self.home / "state.json").read_bytes())

    @property
    def environment(self) -> dict[str, str]:
        inherited = {name: value for name, value in os.environ.items() if name not in _NOT_INHERITED}
        return {**inherited, **self.variables, "LAB_HOME": str(self.home)}

    def seconds(self, *words: str) -> float:
        """Run a command of the lab, and end the benchmark if it fails."""
        began = time.monotonic()
        command = [*self.side.lab, *words]
        done = subprocess.run(command, env=self.environment, cwd=self.folder, capture_output=True, text=True)
        if done.returncode:
            sys.exit(f"`lab {' '.join(words)}` failed in {self.side.root}:\n{done.stderr}{done.stdout}")
        return time.monotonic() - began


@contextmanager
def scratch(side: Side, variables: Mapping[str, str] | None = None) -> Iterator[Scratch]:
    with tempfile.TemporaryDirectory() as folder:
        lab = Scratch(side, Path(folder), variables or {})
        try:
            yield lab
        finally:
            if lab.home.exists():
                lab.seconds("down", "--purge")


def warm_the_cache(sides: Sequence[Side], options: Sequence[str]) -> None:
    """Both use the user's cache, whose entries are named after what they are made from."""
    cache, stamps = read_settings().cache / "v1", dict[Path, int]()
    for side in sides:
        with scratch(side) as lab:
            lab.seconds("fetch", *options)
        earlier = stamps
        entries = [*cache.glob("artifacts/[!.]*"), *cache.glob(f"{WARM_UP_FOLDER}/[!.]*")]
        stamps = {entry: entry.stat().st_mtime_ns for entry in entries}
        if replaced := sorted(entry.name for entry, _ in earlier.items() - stamps.items()):
            sys.exit(
                f"The two commits replace each other's {', '.join(replaced)} in the cache, so neither would "
                "start warm. Compare them with `--measure first`, or run `make bench` in a checkout of each."
            )
