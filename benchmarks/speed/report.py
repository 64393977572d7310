"""Medians of the samples, and the table that sets two commits side by side."""

import statistics
from collections.abc import Callable
from typing import Any

from benchmarks.speed.sides import Figures

# One commit's samples in the order that they were taken, by measure.
Samples = dict[str, list[Figures]]

# Each row's measure, and its figure in a sample. None leaves the sample out.
_ROWS: dict[str, tuple[str, Callable[[Figures], float | None]]] = {
    "First run, s": ("first", lambda each: each["seconds"]),
    "Warm start, s": ("start", lambda each: each["seconds"]),
    "Warm start, CPU s": ("start", lambda each: each["cpu_seconds"]),
    "Warm start, peak MiB": ("start", lambda each: each["peak_mib"]),
    "Plain baseline, s": ("baseline", lambda each: each["seconds"]),
    "Edit to verdict, s": ("edit", lambda each: each["seconds"]),
    "A lab's first edit, s": ("edit", lambda each: each["seconds"] if each["number"] == 1 else None),
    "Its later edits, s": ("edit", lambda each: each["seconds"] if each["number"] > 1 else None),
    "Idle, CPU s a minute": ("idle", lambda each: each["cpu_seconds"]),
    "Idle, MiB": ("idle", lambda each: each["mib"]),
    "Large run, s": ("large", lambda each: each["seconds"]),
    "Its checks, s": ("large", lambda each: each["phases"]["checks"]["seconds"]),
    "Its checks, %": ("large", lambda each: 100 * each["phases"]["checks"]["seconds"] / each["seconds"]),
    "Large run, peak MiB": ("large", lambda each: each["peak_mib"]),
}


def medians(runs: list[Any]) -> Any:
    if isinstance(runs[0], dict):
        return {key: medians([run[key] for run in runs if key in run]) for key in runs[0]}
    if isinstance(runs[0], list):
        # Critical paths may differ in their steps, so it is that of the median run.
        return sorted(runs, key=lambda path: path[-1]["ends_at"])[len(runs) // 2]
    return runs[0] if isinstance(runs[0], str) else round(statistics.median(runs), 2)


def _ratio(this: float | None, other: float | None) -> float | None:
    return round(this / other, 2) if this is not None and other else None


def table(this: Samples, other: Samples) -> list[Figures]:
    def median(samples: Samples, label: str) -> Any:
        measure, figure = _ROWS[label]
        values = [value for value in map(figure, samples.get(measure, ())) if value is not None]
        return medians(values) if values else None

    pairs = {label: (median(this, label), median(other, label)) for label in _ROWS}
    return [
        {"measure": label, "other": theirs, "this": ours, "ratio": _ratio(ours, theirs)}
        for label, (ours, theirs) in pairs.items()
        if ours is not None
    ]


def summary(this: Samples, other: Samples, against: str | None) -> Figures:
    starts = {"lab": this.get("start"), "baseline": this.get("baseline")}
    results = {name: medians(samples) for name, samples in starts.items() if samples}
    return {
        "version": 1,
        **results,
        "ratio": _ratio(*(results.get(name, {}).get("seconds") for name in starts)),
        "against": against,
        "table": table(this, other),
        "samples": {"this": this, "other": other},
    }


def brief(sample: Figures) -> str:
    """Put a sample on one line, so that a run that is cut short has still told what it found."""
    units = {"seconds": "s", "cpu_seconds": "CPU s", "peak_mib": "MiB at most", "mib": "MiB"}
    parts = [f"{sample[key]:.1f} {unit}" for key, unit in units.items() if key in sample]
    if "spans" in sample:
        parts += [f"{name} {began:.0f}-{ended:.0f} s" for name, (began, ended) in sample["spans"].items()]
    elif "phases" in sample:
        parts += [f"{name} {phase['seconds']:.1f} s" for name, phase in sample["phases"].items()]
    return ", ".join([*parts, *([f"lineage in {sample['lineage']}"] if "lineage" in sample else [])])


def show(results: Figures) -> None:
    for name in ("lab", "baseline"):
        if name in results:
            _show_start(name, results[name])
    if results["ratio"]:
        print(f"\nratio to the baseline: {results['ratio']}")
    columns = {"this": "this tree"}
    if results["against"]:
        columns = {"other": results["against"][:11], **columns, "ratio": "ratio"}
    print(f"\n{'median':24}" + "".join(f"{heading:>12}" for heading in columns.values()))
    for row in results["table"]:
        cells = ("" if row[key] is None else f"{row[key]:.{2 if key == 'ratio' else 1}f}" for key in columns)
        print(f"{row['measure']:24}" + "".join(f"{cell:>12}" for cell in cells))


def _show_start(name: str, figures: Figures) -> None:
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
