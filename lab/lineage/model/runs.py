"""This module relates runs to each other: it finds retries, current runs, and what a parent's end means."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from itertools import chain, pairwise

import msgspec

from lab.lineage.model.graph import Name, RunState
from lab.lineage.model.history import History
from lab.lineage.model.records import JobRun, run_order

# One job's runs under one parent run, oldest first. A run with no parent is an execution by itself.
Execution = list[JobRun]

_WORST_FIRST: tuple[RunState, ...] = ("FAILED", "ABORTED", "RUNNING")
# What Spark's listener calls an application before it has learnt its name.
_PLACEHOLDER = "unknown"


class Runs:
    """This holds a history's runs by job, oldest first. It leaves the history open for more events."""

    def __init__(self, history: History, job_name: Callable[[Name], Name] = lambda name: name) -> None:
        self._job_name = job_name
        self._by_id: dict[str, list[JobRun]] = defaultdict(list)
        for runs in history.runs.values():
            for run in runs.values():
                self._by_id[run.id].append(run)
        for run_id, namesakes in self._by_id.items():
            if run_id and len(namesakes) > 1:
                self._by_id[run_id] = _joined_across_names(sorted(namesakes, key=run_order))
        by_job: dict[Name, list[JobRun]] = defaultdict(list)
        for namesakes in self._by_id.values():
            for run in namesakes:
                by_job[job_name(run.job)].append(run if run.final else self._with_ancestors_end(run))
        self.by_job = {job: sorted(runs, key=run_order) for job, runs in by_job.items()}
        self._executions: dict[Name, list[Execution]] = {}
        self._latest: dict[Name, JobRun] = {}

    def parent(self, run: JobRun) -> JobRun | None:
        return self._find(run.parent, run)

    def parent_job(self, run: JobRun) -> Name | None:
        name = parent.job if (parent := self.parent(run)) else run.parent_job
        return name and self._job_name(name)

    def children(self, run_id: str) -> list[JobRun]:
        return self._children.get(run_id, [])

    @cached_property
    def _children(self) -> dict[str, list[JobRun]]:
        children = defaultdict(list)
        for run in (run for runs in self.by_job.values() for run in runs if run.parent):
            children[run.parent].append(run)
        return children

    def ancestors(self, run: JobRun) -> Iterator[JobRun]:
        """Yield the ancestors, nearest first. The root stands in for a parent that sent no event."""
        seen = {run.id}
        while (above := self.parent(run) or self._find(run.root, run)) and above.id not in seen:
            seen.add(above.id)
            yield (run := above)

    def executions(self, job: Name) -> list[Execution]:
        if job not in self._executions:
            groups: dict[str | float, Execution] = defaultdict(list)
            for run in self.by_job.get(job, ()):
                groups[(run.parent or run.id) if run.id else run.first_s].append(run)
            self._executions[job] = list(groups.values())
        return self._executions[job]

    def current(self, job: Name) -> list[Execution]:
        """Return the executions that give the job its edges: the last that replaces, and all since."""
        return current_executions(self.executions(job))

    def latest(self, job: Name) -> JobRun | None:
        """Return the run that speaks for the newest execution: the worst off that was not tried again."""
        runs = self._newest_execution(job)
        if len(runs) < 2:
            return runs[0] if runs else None
        if job not in self._latest:
            open_or_bad = [run for run in unfinished(runs) if run.state in _WORST_FIRST]
            worst = min(reversed(open_or_bad), key=lambda run: _WORST_FIRST.index(run.state), default=None)
            self._latest[job] = worst or runs[-1]
        return self._latest[job]

    def state(self, job: Name) -> RunState:
        latest = self.latest(job)
        if latest is None:
            return "UNKNOWN"
        if cause := self.failed_ancestor(job):
            return cause.state
        if latest.state == "COMPLETED" and is_micro_batched(self._newest_execution(job)):
            parent = self.parent(latest)
            return "COMPLETED" if parent and parent.final else "RUNNING"
        return latest.state

    def failed_ancestor(self, job: Name) -> JobRun | None:
        """Find an ancestor's run that failed before the job's turn, or between two of its micro-batches."""
        latest = self.latest(job)
        if latest is None or latest.state != "COMPLETED" or not (latest.parent or latest.parent_job):
            return None
        if is_micro_batched(self._newest_execution(job)) and (ended := self._ended_ancestor(latest)):
            return ended
        for run in (latest, *self.ancestors(latest)):
            above = self.parent_job(run)
            runs = self.by_job.get(above, []) if above and above != job else []
            failed = None
            for place in range(bisect_right(runs, latest.ended_s, key=lambda each: each.first_s), len(runs)):
                if runs[place].id == run.parent:
                    continue
                # A parent that has completed without the job no longer has it.
                if runs[place].state == "COMPLETED":
                    return None
                failed = runs[place] if runs[place].state == "FAILED" else failed
            if failed:
                return failed
        return None

    def _newest_execution(self, job: Name) -> Execution:
        return next((group for group in reversed(self.executions(job)) if group[0].id), [])

    def _find(self, run_id: str, child: JobRun) -> JobRun | None:
        found = self._by_id.get(run_id, ()) if run_id and run_id != child.id else ()
        return next((run for run in found if run.job == child.parent_job), found[0] if found else None)

    def _ended_ancestor(self, run: JobRun) -> JobRun | None:
        """Find an ancestor that failed or was stopped, unless the run has been heard from since."""
        for above in self.ancestors(run):
            if above.final:
                return above if above.state != "COMPLETED" and run.last_s <= above.last_s else None
        return None

    def _with_ancestors_end(self, run: JobRun) -> JobRun:
        above = self._ended_ancestor(run) if run.id else None
        return msgspec.structs.replace(run, final=above.final, ended_by=above) if above else run


def is_micro_batched(execution: Execution) -> bool:
    """Tell whether these runs are the steps of one stream, which lasts as long as their parent."""
    last = execution[-1]
    if not (last.streaming and last.parent):
        return False
    completed = [run for run in execution if run.state == "COMPLETED"]
    return last.integration == "SPARK" or any(
        one.ended_s <= other.first_s and one.outputs == other.outputs for one, other in pairwise(completed)
    )


def unfinished(execution: Execution, *, until_completed: bool = False) -> list[JobRun]:
    """Return the runs that did not complete and were not tried again or, if asked, not with success."""
    waiting = [run for run in execution if run.id and run.state != "COMPLETED"]
    tries = [run for run in execution if run.state == "COMPLETED" or not until_completed]
    return not_retried(waiting, tries) if waiting else []


def not_retried(runs: Iterable[JobRun], tries: Iterable[JobRun]) -> list[JobRun]:
    """A retry starts after the run has ended, and has the datasets that the run named."""
    newest = {(run.inputs, run.outputs, run.state == "COMPLETED"): run for run in tries}
    bare = [run for run in newest.values() if not run.uses and run.state != "COMPLETED"]
    inputless = [run for run in newest.values() if not run.inputs]
    readers: dict[Name, list[JobRun]] = defaultdict(list)
    writers: dict[Name, list[JobRun]] = defaultdict(list)
    for (inputs, outputs, _), later in newest.items():
        for name in inputs:
            readers[name].append(later)
        for name in outputs:
            writers[name].append(later)

    def candidates(run: JobRun) -> Iterable[JobRun]:
        """Look under the run's rarest dataset, so that mapped tasks are not all compared with each other."""
        choices = [(writers[name], bare) for name in run.outputs]
        if not (run.streaming and run.outputs):
            choices += [(readers[name], inputless) for name in run.inputs]
        return chain(*min(choices, key=lambda lists: sum(map(len, lists)))) if choices else newest.values()

    def is_retried(run: JobRun) -> bool:
        read, written = run.inputs, run.outputs

        def is_same_work(inputs: frozenset[Name], outputs: frozenset[Name]) -> bool:
            if not written:
                return read <= inputs
            # Mapped tasks may take turns to fill one table, each from its own input.
            return written <= outputs and (run.streaming or not inputs or read <= inputs)

        return any(
            later.first_s >= run.ended_s
            and run_order(later) > run_order(run)
            and (is_same_work(later.inputs, later.outputs) or not (later.state == "COMPLETED" or later.uses))
            for later in candidates(run)
        )

    return [run for run in runs if not is_retried(run)]


def current_executions(executions: list[Execution]) -> list[Execution]:
    """Pick as `Runs.current` does. Only runs that may replace edges are ranked, so no other removes one."""
    has_outputs = any(use.role != "input" for group in executions for run in group for use in run.uses)

    def may_replace(run: JobRun) -> bool:
        if run.streaming and has_outputs and run.id:
            return bool(run.outputs)
        return bool(run.uses) and (run.streaming or not run.id or run.state == "COMPLETED")

    base: Execution | None = None
    since = None
    for group in reversed(executions):
        if since and run_order(group[-1]) < since:
            continue
        first = next(filter(may_replace, group), None)
        if first is None or (since and run_order(first) < since):
            continue
        # One run that is still wanting keeps its whole execution from replacing anything.
        waiting = unfinished(group, until_completed=True)
        if all(map(may_replace, waiting)) or (group[-1].streaming and may_replace(group[-1])):
            base, since = group, run_order(first)
    if base is None or since is None:
        return executions
    return [
        _without_restarted(group) if group is base else group
        for group in executions
        if group is base or run_order(group[-1]) > since
    ]


def _without_restarted(execution: Execution) -> Execution:
    """A stream that was restarted under the same parent has the datasets of its new run."""
    streams = [run for run in execution if run.streaming and run.outputs]
    if len(streams) < 2 or is_micro_batched(streams):
        return execution
    # Tasks that are still open may be running side by side.
    ended = [run for run in streams if run.final and not run.ended_by]
    restarted = set(ended).difference(not_retried(ended, streams))
    return [run for run in execution if run not in restarted]


def _joined_across_names(namesakes: list[JobRun]) -> list[JobRun]:
    """Records with one run id are one run if each goes on where the last broke off, with no new START."""
    joined = [namesakes[0]]
    for run in namesakes[1:]:
        earlier, later = (run, joined[-1]) if joined[-1].final and not run.final else (joined[-1], run)
        if earlier.final or later.sent_start or earlier.last_s > later.first_s:
            joined.append(run)
        else:
            joined[-1] = _continued(earlier, later)
    return joined


def _continued(earlier: JobRun, later: JobRun) -> JobRun:
    uses = dict(later.uses)
    for use, (first_s, last_s) in earlier.uses.items():
        uses[use] = (first_s, uses[use][1] if use in uses else last_s)
    return msgspec.structs.replace(
        later,
        job=earlier.job if later.job.name.partition(".")[0] == _PLACEHOLDER else later.job,
        first_s=earlier.first_s,
        sent_start=earlier.sent_start,
        heartbeats_s=earlier.heartbeats_s + later.heartbeats_s,
        uses=uses,
        snapshots_s=(earlier.snapshots_s or {}) | (later.snapshots_s or {}),
        rows=(earlier.rows or {}) | (later.rows or {}) or None,
        assertions=(earlier.assertions or {}) | (later.assertions or {}),
        warnings=earlier.warnings | later.warnings,
        queries=earlier.queries | later.queries,
        **{
            key: getattr(later, key) or getattr(earlier, key)
            for key in ("parent", "parent_job", "root", "processing", "integration", "error", "sql")
        },
    )
