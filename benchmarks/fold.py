"""How long `lab` takes to fold many events, and to answer a question.

Usage: python benchmarks/fold.py [--events N ...] [--jobs N] [--ask EVENTS DATASET]
Each figure is of a whole `lab` process, from its start to its exit. Needs Linux or macOS.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
import uuid
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path
from statistics import median
from typing import NamedTuple

COLUMNS = [f"column_{number}" for number in range(10)]
PRODUCER = "https://github.com/OpenLineage/OpenLineage/tree/1.53.0/integration/spark"
START = datetime(2025, 1, 1, tzinfo=UTC)


class Cost(NamedTuple):
    wall_s: float
    cpu_s: float
    peak_mb: float


def facet(kind: str, **content: object) -> dict[str, object]:
    return {"_producer": PRODUCER, "_schemaURL": f"https://openlineage.io/spec/facets/{kind}.json", **content}


def table(number: int, **facets: object) -> dict[str, object]:
    fields = [{"name": column, "type": "string"} for column in COLUMNS]
    identifiers = [{"namespace": "hive://metastore:9083", "name": f"shop.t{number}", "type": "TABLE"}]
    facets |= {
        "schema": facet("Schema", fields=fields),
        "symlinks": facet("Symlinks", identifiers=identifiers),
    }
    return {"namespace": "s3://warehouse", "name": f"shop/t{number}", "facets": facets}


def event(job: int, run: int, kind: str, moment: datetime) -> dict[str, object]:
    """Job N reads two earlier tables and writes table N + 1, with lineage for each of its columns."""
    origin = {
        "namespace": "s3://warehouse",
        "name": f"shop/t{job // 2}",
        "transformations": [{"type": "DIRECT"}],
    }
    lineage = {column: {"inputFields": [{**origin, "field": column}]} for column in COLUMNS}
    output = table(job + 1, columnLineage=facet("ColumnLineage", fields=lineage))
    output["outputFacets"] = {"outputStatistics": facet("OutputStatistics", rowCount=10_000 + run % 100)}
    return {
        "eventTime": moment.isoformat(),
        "eventType": kind,
        "producer": PRODUCER,
        "run": {"runId": str(uuid.UUID(int=run))},
        "job": {
            "namespace": "bench",
            "name": f"job{job}",
            "facets": {"jobType": facet("JobType", processingType="BATCH")},
        },
        "inputs": [table(job // 2), table(job // 3)],
        "outputs": [output],
    }


def lines(events: int, jobs: int) -> Iterator[str]:
    for number in range(events):
        run, kind = number // 2, "COMPLETE" if number % 2 else "START"
        yield (
            json.dumps(event(run % jobs, run, kind, START + timedelta(seconds=number)), separators=(",", ":"))
            + "\n"
        )


def measure(*arguments: str) -> Cost:
    started = time.perf_counter()
    process = subprocess.Popen([sys.executable, "-m", "lab", *arguments], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(f"lab {' '.join(arguments)} exited with {process.returncode}")
    peak_bytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return Cost(time.perf_counter() - started, usage.ru_utime + usage.ru_stime, peak_bytes / 1e6)


def report(what: str, cost: Cost) -> None:
    print(f"{what:48} {cost.wall_s:6.2f} s  {cost.cpu_s:6.2f} CPU s  {cost.peak_mb:4.0f} MB", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, nargs="*", default=[10_000, 100_000])
    parser.add_argument("--jobs", type=int, default=2000)
    parser.add_argument(
        "--ask", nargs=2, metavar=("EVENTS", "DATASET"), help="Time each question on these events."
    )
    options = parser.parse_args()
    for events in options.events:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "events.jsonl")
            with path.open("w", encoding="utf-8") as stream:
                stream.writelines(lines(events, options.jobs))
            what = f"{events:,} events of {path.stat().st_size / events / 1000:.1f} kB, {options.jobs:,} jobs"
            report(what, measure("graph", "--from", str(path), "--format", "json"))
    for question in ("impact", "trace", "why", "history") if options.ask else ():
        costs = [measure(question, options.ask[1], "--from", options.ask[0]) for _ in range(5)]
        report(f"lab {question}, median of 5", Cost(*map(median, zip(*costs, strict=True))))


if __name__ == "__main__":
    main()
