"""How the cost of a question grows with its input, on the shapes that could make it quadratic.

Usage: python benchmarks/growth.py [--sizes N ...] [--lab PROGRAM]
Each figure is of a whole `lab` process. Needs Linux or macOS.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import uuid
from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path

Event = dict[str, object]
START = datetime(2025, 1, 1, tzinfo=UTC)


def run(
    job: str, number: int, reads: Iterable[str], writes: str, *, columns: bool = True, state: str = "COMPLETE"
) -> Event:
    schema = {"schema": {"fields": [{"name": "id", "type": "string"}]}}
    inputs = [{"namespace": "db", "name": name} for name in reads]
    lineage = {"fields": {"id": {"inputFields": [each | {"field": "id"} for each in inputs]}}}
    facets = schema | ({"columnLineage": lineage} if columns else {})
    return {
        "eventTime": (START + timedelta(seconds=number)).isoformat(),
        "eventType": state,
        "run": {"runId": str(uuid.uuid5(uuid.NAMESPACE_URL, f"{job}/{number}"))},
        "job": {"namespace": "bench", "name": job},
        "inputs": [{**each, "facets": schema} for each in inputs],
        "outputs": [{"namespace": "db", "name": writes, "facets": facets}],
    }


def dated(size: int, *, columns: bool = True) -> Iterator[Event]:
    """Each day one job writes a new dataset, and another makes a second one from it."""
    for day in range(size):
        yield run("extract", day, ["t0"], f"raw/{day}")
        yield run("clean", day, [f"raw/{day}"], f"clean/{day}", columns=columns)


def dated_without_columns(size: int) -> Iterator[Event]:
    return dated(size, columns=False)


def failed_tasks(size: int) -> Iterator[Event]:
    """The mapped tasks of one parent run all fail, and a report reads what they should have written."""
    parent = {"run": {"runId": str(uuid.UUID(int=1))}, "job": {"namespace": "bench", "name": "dag"}}
    for task in range(size):
        for moment, state in ((0, "START"), (size, "FAIL")):
            event = run("dag.load", task + moment, [f"in/{task}"], f"out/{task}", columns=False, state=state)
            yield event | {"run": {"runId": str(uuid.UUID(int=task + 2)), "facets": {"parent": parent}}}
    yield run("report", 2 * size, (f"out/{task}" for task in range(size)), "t0", columns=False)


def chain(size: int) -> Iterator[Event]:
    """Each job copies the dataset before. The contract allows the values in all but the last 30."""
    for link in range(size):
        yield run(f"job{link}", link, [f"t{link}"], f"t{link + 1}")


def contract(allowed: list[str]) -> str:
    datasets = {name: {"namespace": "db", "name": name} for name in ("t0", *allowed)}
    return json.dumps(
        {
            "version": 1,
            "datasets": datasets,
            "jobs": {"job0": {}},
            "private": {"t0.id": {"allowed_in": allowed}},
        }
    )


CASES: list[tuple[Callable[[int], Iterator[Event]], str]] = [
    (dated, "impact t0.id --all-runs"),
    (dated_without_columns, "impact t0.id --all-runs"),
    (dated_without_columns, "verify --all-runs"),
    (failed_tasks, "why t0"),
    (chain, "verify"),
    (dated, "history extract"),
]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[1000, 8000])
    parser.add_argument("--lab", help="Another installation's `lab`, to compare with.")
    options = parser.parse_args()
    program = [options.lab] if options.lab else [sys.executable, "-m", "lab"]
    for shape, question in CASES:
        for size in options.sizes:
            with tempfile.TemporaryDirectory() as folder:
                Path(folder, "events.jsonl").write_text("\n".join(map(json.dumps, shape(size))))
                allowed = range(1, size - 30) if shape is chain else ()
                Path(folder, "lineage.yaml").write_text(contract([f"t{each}" for each in allowed]))
                with Path(folder, "answer").open("wb") as answer:
                    words = [*program, *question.split(), "--from", "events.jsonl"]
                    process = subprocess.Popen(words, cwd=folder, stdout=answer)
                    _, status, usage = os.wait4(process.pid, 0)
                    process.returncode = os.waitstatus_to_exitcode(status)
                cpu_s, printed = usage.ru_utime + usage.ru_stime, Path(folder, "answer").stat().st_size
            figures = f"{cpu_s:6.2f} CPU s  {printed / 1000:7.1f} kB  exit {process.returncode}"
            print(f"{shape.__name__:22} {question:24} {size:6,} {figures}", flush=True)


if __name__ == "__main__":
    main()
