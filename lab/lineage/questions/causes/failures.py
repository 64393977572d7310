"""This module decides which failed runs a dataset still suffers from."""

from collections.abc import Iterator

from lab.lineage.model.graph import Name
from lab.lineage.model.records import JobRun, run_order
from lab.lineage.model.runs import unfinished
from lab.lineage.model.timeline import AssertionResult, Timeline

# A run's inputs and its outputs.
_Sides = tuple[frozenset[Name], frozenset[Name]]


def standing_failures(
    timeline: Timeline, job: Name, targets: set[Name], wanted: set[Name]
) -> Iterator[JobRun]:
    """Yield the last run that failed each wanted target, unless that has been written well since."""
    pending = set(wanted)
    # Of the runs that completed with the same datasets, one is enough to show what belongs together.
    runs = timeline.relations.by_job.get(job, ())
    alike = {(run.inputs, run.outputs): run for run in runs if run.state == "COMPLETED" and run.outputs}
    completed = sorted(alike.items(), key=lambda item: run_order(item[1]), reverse=True)
    for execution in reversed(timeline.relations.current(job)):
        ended_badly = [run for run in unfinished(execution, until_completed=True) if run.final]
        unclaimed = targets.difference(*map(timeline.outputs, execution))
        for run in reversed(ended_badly):
            failed = pending & (_answers_for(timeline, run, completed, unclaimed) or targets)
            pending -= failed
            if not all(written_well_after(timeline, dataset, run) for dataset in failed):
                yield run
        # A run that names no dataset keeps the job's edges, and so answers for them.
        is_bare = not any(run.uses for run in execution)
        if not pending or (is_bare and not ended_badly and execution[-1].id and _is_well(execution[-1])):
            return


def _answers_for(
    timeline: Timeline, run: JobRun, completed: list[tuple[_Sides, JobRun]], unclaimed: set[Name]
) -> set[Name]:
    """Return the outputs that the run named, and those that it would have gone on to name."""
    read, written = run.inputs, run.outputs
    for (inputs, outputs), good in completed:
        is_alike = written & outputs if written else read and read == inputs
        if is_alike:
            return timeline.outputs(run) | timeline.outputs(good)
    return timeline.outputs(run) | unclaimed


def written_well_after(timeline: Timeline, dataset: Name, failure: JobRun) -> bool:
    for run in reversed(timeline.writes(dataset)):
        began_after = run.first_s >= failure.ended_s and run_order(run) > run_order(failure)
        # A run beside the failed one does only its own share, as does a stream that was running anyway.
        is_beside = run.streaming or (
            bool(run.parent) and (run.job, run.parent) == (failure.job, failure.parent)
        )
        if began_after and (_is_well(run) or run.written_s):
            return True
        if not is_beside and run.state == "COMPLETED" and run.ended_s > failure.ended_s:
            return True
    return False


def failed_before_tests(timeline: Timeline, dataset: Name, result: AssertionResult) -> list[JobRun]:
    """Find failed writers under a failed assertion's parent run, if that run did not write the dataset.

    dbt skips what depends on a failed model, and reports each test that it skipped as failed.
    """
    test = result.run
    if result.assertion.success or not (test and test.parent):
        return []
    if any(run.parent == test.parent and run.written_s for run in timeline.writes(dataset)):
        return []
    return [
        run
        for run in timeline.relations.children(test.parent)
        if run.state == "FAILED"
        and run.outputs
        and run.ended_s <= test.ended_s
        and not all(written_well_after(timeline, name, run) for name in timeline.outputs(run))
    ]


def _is_well(run: JobRun) -> bool:
    return run.state == "COMPLETED" or (run.streaming and run.state == "RUNNING")
