"""`make bench`: how long people wait for this checkout, and for another commit in the same run."""

import argparse
import contextlib
import json
import shutil
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.speed import report, running
from benchmarks.speed.first_run import first_run
from benchmarks.speed.sides import NATIVE, THIS, Figures, Side, install, scratch, warm_the_cache
from benchmarks.speed.start import start
from lab.components.jvm.launching import TUNING_VARIABLE

_ON_ONE_LAB = {"start", "edit", "idle"}
Taken = Iterator[tuple[str, Figures]]


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) == 0:
        raise argparse.ArgumentTypeError(f"{text!r} will not do: give a whole number of 1 or more")
    return int(text)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="make bench", description=__doc__)
    parser.add_argument("--against", metavar="COMMIT", help="measure this commit too, in turns")
    parser.add_argument(
        "--measure",
        nargs="+",
        choices=["first", "start", "edit", "idle", "large"],
        default=["start"],
        help="start alone by default; edit and idle use the lab of a start",
    )
    for flag, default, meaning in (
        ("--repeats", 3, "labs for start, edit and idle"),
        ("--first-repeats", 1, "first runs"),
        ("--large-repeats", 1, "large runs"),
        ("--orders", 1000, "orders of a start"),
        ("--large-orders", 1_000_000, "orders of a large run"),
        ("--edits", 3, "edits on each lab"),
        ("--settle", 30, "seconds before the idle window"),
        ("--window", 60, "seconds that an idle lab is watched"),
    ):
        parser.add_argument(flag, type=_positive, default=default, metavar="N", help=f"{meaning} ({default})")
    parser.add_argument("--file", type=Path, help="another lab than the demo; needs --no-baseline")
    parser.add_argument("--no-baseline", action="store_true")
    parser.add_argument("--json", action="store_true")
    return parser


def _lab_options(file: Path | None) -> list[str]:
    return [*NATIVE, *(["--file", str(file.resolve())] if file else [])]


def _one_lab(side: Side, options: argparse.Namespace) -> Taken:
    with scratch(side) as lab:
        file, jobs = options.file, lab.folder / "jobs"
        if "edit" in options.measure:
            file = shutil.copytree(side.root / "jobs", jobs) / "lab.yaml"
        figures, _ = start(lab, [*side.lab, "up", *_lab_options(file), "--orders", str(options.orders)])
        yield "start", figures
        if "edit" in options.measure:
            for edit in running.edits(lab, jobs / "supplier_summary.py", options.edits):
                yield "edit", edit
        figures["then"] = {word: lab.seconds(word) for word in ("up", "status", "--help")}
        if "idle" in options.measure:
            yield "idle", running.idle(lab, options.settle, options.window)
        figures["then"]["down"] = lab.seconds("down")
    if side is THIS and "start" in options.measure and not options.no_baseline:
        with scratch(side, {TUNING_VARIABLE: "defaults", "PYTHONPATH": str(side.root)}) as lab:
            script = [str(side.python), "-m", "benchmarks.speed.baseline", str(options.orders)]
            figures, _ = start(lab, script)
            # Its jobs wait for each other outside of the steps, so the trace shows no path.
            del figures["critical_path"]
            yield "baseline", figures


def _first(side: Side, options: argparse.Namespace) -> Taken:
    yield "first", first_run(side.commit)


def _large(side: Side, options: argparse.Namespace) -> Taken:
    with scratch(side) as lab:
        command = [*side.lab, "up", *_lab_options(options.file), "--orders", str(options.large_orders)]
        yield "large", start(lab, command)[0]


def _take(sides: list[Side], options: argparse.Namespace) -> dict[str | None, report.Samples]:
    chosen = set(options.measure)
    if chosen != {"first"}:
        print("Filling the cache, and making its archives", file=sys.stderr)
        warm_the_cache(sides, _lab_options(options.file))
    samples: dict[str | None, report.Samples] = {side.commit: {} for side in sides}
    rounds = [
        *[_one_lab] * (options.repeats if chosen & _ON_ONE_LAB else 0),
        *[_first] * (options.first_repeats if "first" in chosen else 0),
        *[_large] * (options.large_repeats if "large" in chosen else 0),
    ]
    for take in rounds:
        # In turns, so that a machine that slows down does so for both.
        for side in sides:
            for measure, figures in take(side, options):
                samples[side.commit].setdefault(measure, []).append(figures)
                print(f"{side.commit or 'this tree':11} {measure:9}{report.brief(figures)}", file=sys.stderr)
    return samples


def main(arguments: list[str] | None = None) -> None:
    parser = _parser()
    options = parser.parse_args(arguments)
    if options.file and {"first", "edit"} & set(options.measure):
        parser.error("first and edit measure only the demo: drop them, or --file")
    if options.file and "start" in options.measure and not options.no_baseline:
        parser.error("only the demo has a baseline: add --no-baseline")
    with tempfile.TemporaryDirectory() as folder:
        try:
            sides = [install(options.against, Path(folder)), THIS] if options.against else [THIS]
        except LookupError as error:
            parser.error(str(error))
        samples = _take(sides, options)
    results = report.summary(samples.pop(None), samples.get(options.against, {}), options.against)
    if options.json:
        print(json.dumps(results, indent=2))
    # Beside the JSON too, so that one long run gives both.
    with contextlib.redirect_stdout(sys.stderr if options.json else sys.stdout):
        report.show(results)


if __name__ == "__main__":
    main()
