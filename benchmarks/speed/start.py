"""From an empty home to the verdict: one command, its lines and its processes, watched from outside."""

import json
import math
import re
import subprocess
import sys
import time
from collections.abc import Sequence

from benchmarks.meter import Meter
from benchmarks.speed.sides import Figures, Scratch
from lab.core.steps import TRACE_VARIABLE

# Seconds since the command began, and what it printed then.
Lines = list[tuple[float, str]]
PROGRESS_LINE = re.compile(r" *([\d.]+)s  (.*)")


def start(lab: Scratch, command: Sequence[str]) -> tuple[Figures, Lines]:
    trace, began_s = lab.folder / "steps.jsonl", time.time()
    with (
        (lab.folder / "verdict.txt").open("w+") as verdict,
        subprocess.Popen(
            command,
            env=lab.environment | {TRACE_VARIABLE: str(trace)},
            cwd=lab.folder,
            stdout=verdict,
            stderr=subprocess.PIPE,
            text=True,
        ) as process,
        Meter(lab.home, process.pid) as meter,
    ):
        assert process.stderr
        lines = [(time.monotonic() - meter.began, line.rstrip()) for line in process.stderr]
        exit_code, seconds = process.wait(), time.monotonic() - meter.began
        if exit_code != 0:
            verdict.seek(0)
            sys.exit("\n".join(["The lab did not verify:", *(line for _, line in lines), verdict.read()]))
    figures = _figures(meter, lines, seconds) | {"lineage": lab.state["lineage"]}
    # Early commits write no trace.
    if trace.exists():
        checks_at = figures["steps"]["Verifying"]
        figures["critical_path"] = critical_path(trace.read_text().splitlines(), began_s, checks_at)
    return figures, lines


def _figures(meter: Meter, steps: Lines, seconds: float) -> Figures:
    servers_ready = max(at for at, line in steps if line.endswith("is ready"))
    verifying = next(at for at, line in steps if line.endswith("Verifying"))
    bounds = {
        "servers": (0.0, servers_ready),
        "jobs": (servers_ready, verifying),
        "checks": (verifying, seconds),
    }

    def cpu_by(moment: float) -> float:
        return max((cpu for at, cpu, _ in meter.timeline if at <= moment), default=0)

    return {
        "seconds": seconds,
        "cpu_seconds": sum(meter.cpu_seconds.values()),
        "peak_mib": max(mib for _, _, mib in meter.timeline),
        "phases": {
            name: {
                "seconds": end - start,
                "cpu_seconds": cpu_by(end) - cpu_by(start),
                "peak_mib": max((mib for at, _, mib in meter.timeline if start <= at <= end), default=0),
            }
            for name, (start, end) in bounds.items()
        },
        "processes": {
            name: {"cpu_seconds": cpu, "peak_mib": meter.peak_mib[name]}
            for name, cpu in meter.cpu_seconds.items()
        },
        "steps": {match[2]: at for at, line in steps if (match := PROGRESS_LINE.match(line))},
    }


def critical_path(trace: list[str], began_s: float, checks_at: float = math.inf) -> list[Figures]:
    """Back from the last step before the checks, each time to the step that it had to wait for longest."""
    steps = {
        name: (ended - began_s, needs)
        for name, ended, needs in map(json.loads, trace)
        # The checks run steps of their own, which nothing before them waited for.
        if ended - began_s <= checks_at or name == "verify"
    }
    path = [("verify", steps["verify"][0])]
    awaited = [name for name in steps if name not in ("verify", "lineage", "data", "private")]
    while awaited:
        name = max(awaited, key=lambda each: steps[each][0])
        path.append((name, steps[name][0]))
        awaited = [each for each in steps[name][1] if each in steps]
    return [{"step": name, "ends_at": round(at, 1)} for name, at in reversed(path)]
