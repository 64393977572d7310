"""What is measured on a lab that is up: edits of the Spark job, and doing nothing."""

import sys
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.meter import cpu_seconds_a_minute, lab_processes, memory_mib
from benchmarks.speed.sides import Figures, Scratch
from lab.core.http import request

_WRITE = '.writeTo("lake.shop.supplier_summary")'


def edited(source: str, number: int) -> str:
    """Change one line: a new plan for the same rows, and a mark on the snapshot that it commits."""
    if source.count(_WRITE) != 1:
        sys.exit(f"The Spark job does not hold {_WRITE} once. Adapt the edit in {__file__}.")
    column = f'.withColumn("order_count", F.col("order_count") + {number} - {number})'
    return source.replace(_WRITE, f'{column}{_WRITE}.option("snapshot-property.edit", "{number}")')


def _last_edit_run(lab: Scratch) -> object:
    url = f"http://127.0.0.1:{lab.state['ports']['catalog']}/v1/namespaces/shop/tables/supplier_summary"
    table = request("The catalog", "GET", url)["metadata"]
    (current,) = (each for each in table["snapshots"] if each["snapshot-id"] == table["current-snapshot-id"])
    return current["summary"].get("edit")


def edits(lab: Scratch, job: Path, count: int) -> Iterator[Figures]:
    source = job.read_text()
    for number in range(1, count + 1):
        job.write_text(edited(source, number))
        seconds = lab.seconds("up")
        if _last_edit_run(lab) != str(number):
            sys.exit(f"`lab up` passed without running edit {number} of the Spark job, in {lab.side.root}.")
        yield {"number": number, "seconds": seconds}


def idle(lab: Scratch, settle_s: float, window_s: float) -> Figures:
    time.sleep(settle_s)
    cpu = cpu_seconds_a_minute(lab.home, window_s)
    mib = sum(memory_mib(lab_processes(lab.home, {})).values())
    return {"cpu_seconds": sum(cpu.values()), "mib": mib, "processes": cpu}
