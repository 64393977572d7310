"""`make bench`: from an empty home to a verified graph, as shipped and as a hand-written script would."""

import argparse
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from benchmarks.meter import Meter
from lab.components.jvm.launching import TUNING_VARIABLE
from lab.core.steps import TRACE_VARIABLE

LAB = [sys.executable, "-m", "lab"]
NATIVE = ["--runtime", "native"]
Figures = dict[str, Any]


def run_baseline(orders: int) -> None:
    """The same servers side by side, then the same jobs one after another, then the same checks."""
    from lab.cli.progress import TerminalProgress
    from lab.core.progress import Progress
    from lab.definition.settings import read_settings
    from lab.lifecycle.choices import StartOptions, choose_lab
    from lab.lifecycle.pipelines import produce_more, run_pipelines
    from lab.lifecycle.up import up
    from lab.lifecycle.verify import verify_running

    settings, progress, start_options = read_settings(), TerminalProgress(), StartOptions("native")
    up(settings, start_options, [], progress, run=False)
    produce_more(settings, ["--orders", str(orders)], progress)
    lab = choose_lab(start_options, None)
    for name in lab.in_order(lab.file.pipelines.keys() - {lab.file.producer}):
        run_pipelines(settings, [name], progress)
    progress.say("Verifying")
    sys.exit(not verify_running(None, Progress()).ok)


def _seconds(command: list[str], environment: dict[str, str], folder: str) -> float:
    began = time.monotonic()
    subprocess.run(command, env=environment, cwd=folder, check=True, capture_output=True)
    return time.monotonic() - began


def measure(command: list[str], variables: dict[str, str], *, everyday: bool) -> Figures:
    with tempfile.TemporaryDirectory() as folder:
        home, trace, began_s = Path(folder, "home"), Path(folder, "steps.jsonl"), time.time()
        environment = (
            os.environ | variables | {"LAB_HOME": str(home), "PYTHONPATH": str(Path(__file__).parent.parent)}
        )
        try:
            process = subprocess.Popen(
                command,
                env=environment | {TRACE_VARIABLE: str(trace)},
                cwd=folder,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.PIPE,
                text=True,
            )
            with Meter(home, process.pid) as meter:
                assert process.stderr
                steps = [(time.monotonic() - meter.began, line.rstrip()) for line in process.stderr]
                exit_code, seconds = process.wait(), time.monotonic() - meter.began
            if exit_code != 0:
                sys.exit("\n".join(["The lab did not verify:", *(line for _, line in steps)]))
            figures = _figures(meter, steps, seconds)
            if everyday:
                figures["critical_path"] = critical_path(trace.read_text().splitlines(), began_s)
            figures["lineage"] = json.loads((home / "state.json").read_bytes())["lineage"]
            for words in (["up"], ["status"], ["--help"], ["down"]) if everyday else ():
                figures.setdefault("then", {})[words[0]] = _seconds([*LAB, *words], environment, folder)
            return figures
        finally:
            _seconds([*LAB, "down", "--purge"], environment, folder)


def _figures(meter: Meter, steps: list[tuple[float, str]], seconds: float) -> Figures:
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
        "cpu_seconds": cpu_by(seconds),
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
        "steps": {match[1]: at for at, line in steps if (match := re.match(r" *[\d.]+s  (.*)", line))},
    }


def critical_path(trace: list[str], began_s: float) -> list[Figures]:
    """Back from the last step before the checks, each time to the step that it had to wait for longest."""
    steps = {name: (ended - began_s, needs) for name, ended, needs in map(json.loads, trace)}
    path = [("verify", steps["verify"][0])]
    awaited = [name for name in steps if name not in ("verify", "lineage", "data", "private")]
    while awaited:
        name = max(awaited, key=lambda each: steps[each][0])
        path.append((name, steps[name][0]))
        awaited = [each for each in steps[name][1] if each in steps]
    return [{"step": name, "ends_at": round(at, 1)} for name, at in reversed(path)]


def medians(runs: list[Any]) -> Any:
    if isinstance(runs[0], dict):
        return {key: medians([run[key] for run in runs if key in run]) for key in runs[0]}
    if isinstance(runs[0], list):
        # Critical paths may differ in their steps, so it is that of the median run.
        return sorted(runs, key=lambda path: path[-1]["ends_at"])[len(runs) // 2]
    return runs[0] if isinstance(runs[0], str) else round(statistics.median(runs), 2)


def show(name: str, figures: Figures) -> None:
    print(f"\n{name}, with lineage in {figures['lineage']}\n{'':24}{'wall s':>8}{'CPU s':>8}{'peak MiB':>10}")
    for label, row in {"all": figures, **figures["phases"], **figures["processes"]}.items():
        wall = f"{row['seconds']:.1f}" if "seconds" in row else ""
        print(f"{label:24}{wall:>8}{row['cpu_seconds']:8.1f}{row['peak_mib']:10.0f}")
    for step, at in sorted(figures["steps"].items(), key=lambda each: each[1]):
        print(f"  {at:5.1f} s  {step}")
    if path := figures.get("critical_path"):
        print("critical path:", " > ".join(f"{each['step']} {each['ends_at']} s" for each in path))
    for command, seconds in figures.get("then", {}).items():
        print(f"then `lab {command}`: {seconds:.2f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--json", action="store_true")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--orders", type=int, default=1000)
    parser.add_argument("--file", type=Path, help="another lab than the demo; needs --no-baseline")
    parser.add_argument("--no-baseline", action="store_true")
    parser.add_argument("--be-baseline", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.be_baseline:
        run_baseline(options.orders)
    if options.file and not options.no_baseline:
        parser.error("only the demo has a baseline: add --no-baseline")
    lab = [*NATIVE, *(["--file", str(options.file.resolve())] if options.file else [])]
    subprocess.run([*LAB, "fetch", *lab], check=True, stdout=sys.stderr)
    orders = ["--orders", str(options.orders)]
    runs: dict[str, list[Figures]] = {"lab": []} if options.no_baseline else {"lab": [], "baseline": []}
    # In turns, so that a machine that slows down does so for both.
    for _ in range(options.repeats):
        runs["lab"].append(measure([*LAB, "up", *lab, *orders], {}, everyday=True))
        if "baseline" in runs:
            script = [sys.executable, "-m", "benchmarks.startup", "--be-baseline", *orders]
            runs["baseline"].append(measure(script, {TUNING_VARIABLE: "defaults"}, everyday=False))
    results = {name: medians(each) for name, each in runs.items()}
    ratio = (
        round(results["lab"]["seconds"] / results["baseline"]["seconds"], 2)
        if "baseline" in results
        else None
    )
    if options.json:
        print(json.dumps({"version": 1, **results, "ratio": ratio}, indent=2))
        return
    for name, figures in results.items():
        show(name, figures)
    if ratio:
        print(f"\nratio: {ratio}")


if __name__ == "__main__":
    main()
