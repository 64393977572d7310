"""`make idle`: what an idle demo costs per minute, when it is new and with a week's worth of history."""

import argparse
import contextlib
import json
import os
import random
import subprocess
import tempfile
import time
from pathlib import Path

from benchmarks.meter import cpu_seconds_a_minute
from benchmarks.speed.sides import NATIVE, THIS, Figures
from lab.core.http import request

# Before the lab stopped them, Flink's sink committed one every 10 s.
_EMPTY_SNAPSHOTS_A_DAY = 8640


def _lab(*words: str) -> str:
    return subprocess.run([*THIS.lab, *words], check=True, stdout=subprocess.PIPE, text=True).stdout


def _size(home: Path) -> int:
    size = 0
    for folder in (home, *(each for each in home.glob("servers/*") if each.is_symlink())):
        for parent, _, names in os.walk(folder):
            for name in names:
                with contextlib.suppress(FileNotFoundError):
                    size += Path(parent, name).lstat().st_size
    return size


def _tables(catalog: str) -> dict[str, Figures]:
    """Return each table's metadata, by its URL."""
    urls = [
        f"{catalog}/v1/namespaces/{namespace}/tables/{table['name']}"
        for (namespace,) in request("The catalog", "GET", f"{catalog}/v1/namespaces")["namespaces"]
        for table in request("The catalog", "GET", f"{catalog}/v1/namespaces/{namespace}/tables")[
            "identifiers"
        ]
    ]
    return {url: request("The catalog", "GET", url)["metadata"] for url in urls}


def idle(home: Path, catalog: str, minutes: float) -> list[Figures]:
    """Return the cost of each minute. A shorter stretch is scaled to a minute."""
    rows, count = [], max(1, round(minutes))
    for _ in range(count):
        size = _size(home)
        cpu = cpu_seconds_a_minute(home, 60 * minutes / count)
        rows.append(
            {
                "cpu_seconds": round(sum(cpu.values()), 1),
                "disk_kib": round((_size(home) - size) / (minutes / count) / 1024),
                "snapshots": sum(len(each["snapshots"]) for each in _tables(catalog).values()),
            }
        )
    return rows


def add_a_day(catalog: str) -> None:
    """Give each table that Flink writes a day's empty snapshots, and take the lab's properties away."""
    for url, table in _tables(catalog).items():
        last = next(
            (each for each in table["snapshots"] if each["snapshot-id"] == table["current-snapshot-id"]), None
        )
        if not last or "flink.job-id" not in last["summary"]:
            continue
        summary = {key: value for key, value in last["summary"].items() if not key.startswith("added-")}
        updates = [{"action": "remove-properties", "removals": ["flink.max-continuous-empty-commits"]}]
        for _ in range(_EMPTY_SNAPSHOTS_A_DAY):
            last = last | {
                "snapshot-id": random.getrandbits(63),
                "parent-snapshot-id": last["snapshot-id"],
                "sequence-number": last["sequence-number"] + 1,
                "timestamp-ms": int(time.time() * 1000),
                "summary": summary,
            }
            updates.append({"action": "add-snapshot", "snapshot": last})
        head = {"ref-name": "main", "type": "branch", "snapshot-id": last["snapshot-id"]}
        updates.append({"action": "set-snapshot-ref", **head})
        request("The catalog", "POST", url, {"requirements": [], "updates": updates}, timeout_s=120)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=30, help="how long the new lab idles")
    parser.add_argument("--days", type=int, default=7, help="how much history is then put in")
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        home = Path(folder, "home")
        os.environ["LAB_HOME"] = str(home)
        try:
            _lab("up", *NATIVE)
            catalog = f"http://127.0.0.1:{json.loads((home / 'state.json').read_bytes())['ports']['catalog']}"
            results = {"new": idle(home, catalog, options.minutes)}
            # A day at a time, since the catalog could never load a week of them at once.
            for _ in range(options.days):
                add_a_day(catalog)
                _lab("up")
            results["aged"] = idle(home, catalog, min(options.minutes, 5))
        finally:
            _lab("down", "--purge")
    if options.json:
        print(json.dumps({"version": 1, **results}, indent=2))
        return
    print(f"{'lab':6}{'minute':>8}{'CPU s':>8}{'disk KiB':>10}{'snapshots':>11}")
    for name, rows in results.items():
        for minute, row in enumerate(rows, start=1):
            print(f"{name:6}{minute:8}{row['cpu_seconds']:8}{row['disk_kib']:10}{row['snapshots']:11}")


if __name__ == "__main__":
    main()
