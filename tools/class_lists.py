"""Renew stacks/classes/ from one run of the demo, and one of a lab of Avro: `python -m tools.class_lists`."""

import lzma
import os
import re
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

from lab.components.jvm.class_path import CLASS_LISTS
from lab.components.jvm.launching import TUNING_VARIABLE

# Classes that are generated as a program runs are in no jar, and Marquez's own depend on its build.
_LEFT_OUT = re.compile(r"\$Proxy|\$\$|marquez/|jdk/internal/reflect/Generated")
_AVRO_LAB = """version: 1
datasets: {rows: {topic: rows, format: avro, columns: {id: long}, seed: rows.csv}}
pipelines: {}
"""


def record(*options: str) -> dict[str, set[str]]:
    """Run a lab, and return the classes that were loaded from each class path."""
    with tempfile.TemporaryDirectory() as scratch:
        recorded = Path(scratch, "classes")
        recorded.mkdir()
        environment = os.environ | {"LAB_HOME": f"{scratch}/home", TUNING_VARIABLE: str(recorded)}
        lab = [sys.executable, "-m", "lab"]
        try:
            subprocess.run([*lab, "up", "--runtime", "native", *options], env=environment, check=True)
        finally:
            subprocess.run([*lab, "down", "--purge"], env=environment, check=True)
        lists: dict[str, set[str]] = defaultdict(set)
        for path in recorded.iterdir():
            # The last line of a JVM that was killed may be cut short.
            lists[path.stem].update(
                line for line in path.read_text().splitlines()[:-1] if not _LEFT_OUT.search(line)
            )
    return lists


def record_registry() -> dict[str, set[str]]:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "lab.yaml").write_text(_AVRO_LAB)
        Path(folder, "rows.csv").write_text("id\n1\n")
        return record("--file", f"{folder}/lab.yaml")


def write(lists: dict[str, set[str]]) -> None:
    CLASS_LISTS.mkdir(exist_ok=True)
    for name, lines in lists.items():
        # A lambda's line must follow its class's.
        ordered = sorted(
            (line for line in lines if not line.startswith("#")), key=lambda line: (line[0] == "@", line)
        )
        (CLASS_LISTS / f"{name}.txt.xz").write_bytes(lzma.compress("\n".join([*ordered, ""]).encode()))


if __name__ == "__main__":
    # The demo's lists win, so that its archives hold no class that it does not load.
    write(record_registry() | record())
