"""This module decides when a drop, rename or truncation took effect, and whether a write has undone it."""

from collections.abc import Callable, Iterable, Iterator

import msgspec

from lab.lineage.model.graph import Name
from lab.lineage.model.history import History
from lab.lineage.model.records import JobRun, Use
from lab.lineage.model.runs import Runs

_FILLS = ("CREATE", "OVERWRITE", "RENAME")


class LifecycleChange(msgspec.Struct, frozen=True):
    """`dataset` was dropped, truncated or renamed to `successor`, by a run or by a dataset event."""

    time_s: float
    change: str
    dataset: Name
    run: JobRun | None
    successor: Name | None = None

    def description(self, label: Callable[[Name], str]) -> str:
        if self.successor:
            return f"renamed to {label(self.successor)}"
        return "dropped" if self.change == "DROP" else "truncated"


class Report(msgspec.Struct, frozen=True, gc=False):
    """A report is a use, with the time and the run that last said it. A dataset event has no run."""

    time_s: float
    use: Use
    run: JobRun | None


def all_reports(history: History, runs: Runs) -> Iterator[Report]:
    yield from (Report(time_s, use, None) for time_s, use in history.declarations)
    for run in (run for own in runs.by_job.values() for run in own):
        yield from (Report(last_s, use, run) for use, (_, last_s) in run.uses.items())


def lifecycle_changes(reports: Iterable[Report]) -> Iterator[LifecycleChange]:
    """Yield the changes that took effect. A run that is open or has failed has changed nothing yet."""
    for report in reports:
        use, run = report.use, report.run
        if not use.change or (run and (not run.id or run.state not in ("COMPLETED", "UNKNOWN"))):
            continue
        if use.change in ("DROP", "TRUNCATE"):
            yield LifecycleChange(report.time_s, use.change, use.dataset, run)
        elif use.previous and use.role == "output":
            yield LifecycleChange(report.time_s, use.change, use.previous, run, use.dataset)


def change_order(change: LifecycleChange) -> tuple[float, str, str, Name, Name]:
    run_id = change.run.id if change.run else ""
    return change.time_s, change.change, run_id, change.dataset, change.successor or change.dataset


def is_undone(change: LifecycleChange, reports: Iterable[Report]) -> bool:
    """Tell whether these reports of its dataset show that it has been made or filled again."""
    return any(_undoes(report, change) for report in reports if report.use.role != "input")


def _undoes(report: Report, change: LifecycleChange) -> bool:
    use, run, is_emptied = report.use, report.run, change.change == "TRUNCATE"
    if run is None:
        exists = not is_emptied and use.change != "DROP" and bool(use.change or use.fields)
        return report.time_s > change.time_s and (exists or use.change in _FILLS)
    if run is change.run:
        # Events add up, so naming the dataset again takes nothing back. A load may begin by truncating.
        return (use.change in _FILLS and report.time_s >= change.time_s) or (is_emptied and bool(run.inputs))
    if is_emptied:
        return is_write(use, run) and (run.written_s or 0) > change.time_s
    if any(_drops(each, use.dataset, run) for each in run.uses):
        return False
    if run.streaming:
        # A heartbeat repeats a stream's outputs whether or not they still exist.
        return run.first_s > change.time_s and (run.state == "RUNNING" or run.written_s is not None)
    return run.state == "COMPLETED" and run.ended_s > change.time_s


def _drops(use: Use, dataset: Name, run: JobRun) -> bool:
    """Tell whether this use drops the dataset, and the run does not make it again."""
    if use.change != "DROP" or use.dataset != dataset:
        return False
    return not any(
        other.dataset == dataset and other.change in _FILLS and last_s >= run.uses[use][1]
        for other, (_, last_s) in run.uses.items()
    )


def is_write(use: Use, run: JobRun) -> bool:
    """Tell whether the run delivers data to this output, as a drop, truncation or alteration does not."""
    if use.role == "input":
        return False
    own = [each for each in run.uses if each.change and each.dataset == use.dataset and each.role != "input"]
    if any(_drops(each, use.dataset, run) for each in own):
        return False
    return not own or any(each.change not in ("ALTER", "TRUNCATE") for each in own) or bool(run.inputs)
