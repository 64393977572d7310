"""Why a dataset may be wrong: findings upstream of it, likeliest root cause first."""

import difflib
from collections.abc import Iterator, Mapping, Sequence
from itertools import dropwhile, groupby, pairwise
from statistics import median
from typing import Literal

import msgspec

from lab.lineage.model.graph import Name
from lab.lineage.model.history import Run
from lab.lineage.model.nodes import Node
from lab.lineage.model.sources import Lineage
from lab.lineage.model.timeline import Timeline, written_s
from lab.lineage.questions.walk import Walk
from lab.lineage.wording import count, listed, moment, span

Kind = Literal[
    "failed_run",
    "stopped_run",
    "silent_run",
    "schema_change",
    "failed_assertion",
    "sql_change",
    "stale",
    "row_count",
    "duration",
]

# What breaks a pipeline outright comes before what may have, and symptoms come last.
_RANKS: dict[Kind, int] = {
    "failed_run": 0,
    "stopped_run": 0,
    "silent_run": 0,
    "schema_change": 1,
    "sql_change": 2,
    "failed_assertion": 3,
    "row_count": 4,
    "stale": 4,
    "duration": 5,
}
_HARMLESS_RANK = 6
_BASELINE_RUNS = 10
_ROW_FACTOR = 2
_DURATION_FACTOR = 3
_LEAST_DURATION_JUMP_S = 30
_LEAST_SCHEDULE_S = 300
_LEAST_SILENCE_S = 600
_EVIDENCE_LINES = 12


class Finding(msgspec.Struct, frozen=True):
    """`distance` is the number of jobs between the node and the dataset in question."""

    kind: Kind
    node: Node
    summary: str
    evidence: tuple[str, ...]
    time_s: float
    distance: int = 0
    owners: tuple[str, ...] = ()
    harmless: bool = False


class Diagnosis(msgspec.Struct, frozen=True):
    findings: tuple[Finding, ...]
    jobs: frozenset[Name]
    datasets: frozenset[Name]


def diagnose(
    lineage: Lineage, dataset: Node, fresh_within_s: Mapping[Name, float] | None = None
) -> Diagnosis:
    walk = Walk(lineage.index, dataset, downstream=False)
    distances = {dataset: 0}
    for visit in walk.visits:
        distances.setdefault(_node("job", visit.step.job), visit.depth - 1)
        if visit.step.place:
            distances.setdefault(_node("dataset", visit.step.place.dataset), visit.depth)
    examiner = _Examiner(lineage, lineage.require_timeline("`lab why`"), dataset.id, fresh_within_s or {})
    findings = []
    for node, distance in distances.items():
        is_job = node.kind == "job"
        owners = lineage.job_owners(node.id) if is_job else lineage.dataset_owners(node.id)
        for finding in examiner.job(node) if is_job else examiner.dataset(node):
            findings.append(msgspec.structs.replace(finding, distance=distance, owners=owners))
    # Of two findings of a kind, the one further upstream explains the other.
    findings.sort(
        key=lambda each: (
            _HARMLESS_RANK if each.harmless else _RANKS[each.kind],
            -each.distance,
            each.summary,
        )
    )
    return Diagnosis(
        tuple(findings), frozenset(walk.jobs), frozenset(place.dataset for place in walk.effects)
    )


def _node(kind: Literal["job", "dataset"], name: Name) -> Node:
    return Node(kind, name.namespace, name.name)


def _rhythm_s(times_s: Sequence[float]) -> float | None:
    """The interval at which these came, if they came regularly."""
    gaps = [later - earlier for earlier, later in pairwise(times_s[-_BASELINE_RUNS:])]
    if len(gaps) < 2:
        return None
    usual = median(gaps)
    regular = sum(abs(gap - usual) <= usual / 5 for gap in gaps)
    return usual if regular >= max(2, len(gaps) * 0.7) else None


def _jump(values: Sequence[float], factor: float) -> float | None:
    """The usual value, if the earlier ones were steady and the last is far from them."""
    earlier, last = values[-_BASELINE_RUNS - 1 : -1], values[-1] if values else 0
    if earlier and last == 0 < min(earlier):
        return median(earlier)
    if len(earlier) < 2 or not (usual := median(earlier)):
        return None
    steady = sum(usual / 1.5 <= value <= usual * 1.5 for value in earlier) >= max(2, len(earlier) * 0.7)
    return usual if steady and not usual / factor < last < usual * factor else None


def sql_difference(before: str, after: str) -> list[str]:
    old, new = ([line.strip() for line in query.splitlines() if line.strip()] for query in (before, after))
    lines = []
    for tag, old_start, old_end, new_start, new_end in difflib.SequenceMatcher(None, old, new).get_opcodes():
        if tag != "equal":
            lines += [f"- {line}" for line in old[old_start:old_end]] + [
                f"+ {line}" for line in new[new_start:new_end]
            ]
    return lines


def _error_lines(error: str) -> list[str]:
    """Without the frames of a Python traceback if they would push its exception out of the evidence."""
    lines = [line for line in error.splitlines() if line.strip()]
    if len(lines) > _EVIDENCE_LINES and lines[0].endswith("Traceback (most recent call last):"):
        lines = list(dropwhile(lambda line: line[0].isspace(), lines[1:])) or lines
    return [line.strip() for line in lines]


def _clipped(lines: Sequence[str]) -> tuple[str, ...]:
    more = [f"and {count(len(lines) - _EVIDENCE_LINES, 'more line')}"] if len(lines) > _EVIDENCE_LINES else []
    return (*lines[:_EVIDENCE_LINES], *more)


class _Examiner:
    def __init__(
        self, lineage: Lineage, timeline: Timeline, asked: Name, fresh_within_s: Mapping[Name, float]
    ) -> None:
        self._lineage = lineage
        self._index = lineage.index
        self._timeline = timeline
        self._fresh_within_s = fresh_within_s
        # An old file of events is judged as of its last event, or everything in it would be overdue.
        self._now_s = timeline.newest_s if lineage.at_s is None else lineage.at_s
        # A change is old news once the dataset has been written twice since.
        writes = sorted(filter(None, map(written_s, timeline.writes(asked))))
        self._recent_s = writes[-2] if len(writes) > 1 else 0.0

    def job(self, node: Node) -> Iterator[Finding]:
        run = self._timeline.latest_run(node.id)
        if run:
            yield from self._run_findings(node, run)
            yield from self._duration_jump(node, run)
        for change in list(self._timeline.sql_changes(node.id))[-1:]:
            if change.run.first_s > self._recent_s:
                evidence = _clipped(sql_difference(change.before, change.after))
                summary = f"the SQL of {node.label(self._index)} changed at {moment(change.run.first_s)}"
                yield Finding("sql_change", node, summary, evidence, change.run.first_s)

    def dataset(self, node: Node) -> Iterator[Finding]:
        yield from self._schema_changes(node)
        yield from self._failed_assertions(node)
        yield from self._row_jump(node)
        yield from list(self._staleness(node))[:1]

    def _run_findings(self, node: Node, run: Run) -> Iterator[Finding]:
        label = node.label(self._index)
        error = _error_lines(self._timeline.error(run))
        if run.final and run.state != "COMPLETED":
            failed = run.state == "FAILED"
            evidence = (f"run {run.id} ended {run.state} at {moment(run.final[0])}", *_clipped(error))
            summary = f"{label} {'failed' if failed else 'was stopped'}"
            yield Finding("failed_run" if failed else "stopped_run", node, summary, evidence, run.final[0])
        elif run.final and run.streaming and (unread := self._unread_input(node.id, run.final[0])):
            evidence = (f"run {run.id} ended at {moment(run.final[0])}", unread)
            yield Finding(
                "stopped_run", node, f"the streaming job {label} has stopped", evidence, run.final[0]
            )
        elif not run.final and (beat_s := _rhythm_s(run.heartbeats_s)):
            silence_s = self._now_s - run.last_s
            # A run that reports rows may speak only when it has some.
            is_idle = run.rows is not None and not self._unread_input(node.id, run.last_s)
            if silence_s > max(10 * beat_s, _LEAST_SILENCE_S) and not is_idle:
                evidence = (f"run {run.id} reported every {span(beat_s)} until {moment(run.last_s)}",)
                yield Finding(
                    "silent_run", node, f"{label} has been silent for {span(silence_s)}", evidence, run.last_s
                )

    def _duration_jump(self, node: Node, run: Run) -> Iterator[Finding]:
        if run.streaming or run.state != "COMPLETED" or not run.duration_s:
            return
        runs = [group[-1] for group in self._timeline.executions(node.id)]
        durations = [each.duration_s for each in runs if each.state == "COMPLETED" and each.duration_s]
        usual = _jump(durations, _DURATION_FACTOR)
        if usual and abs(run.duration_s - usual) >= _LEAST_DURATION_JUMP_S:
            summary = f"{node.label(self._index)} took {span(run.duration_s)}, against a usual {span(usual)}"
            evidence = (f"its latest runs took {', '.join(map(span, durations[-5:]))}",)
            yield Finding("duration", node, summary, evidence, run.last_s)

    def _schema_changes(self, node: Node) -> Iterator[Finding]:
        changes = [each for each in self._timeline.schema_changes(node.id) if each.time_s > self._recent_s]
        for change in changes[-1:]:
            reporter = self._index.job_label(change.run.job) if change.run else "a dataset event"
            evidence = [f"reported by {reporter} at {moment(change.time_s)}"]
            hit = {field.name for field in change.removed} | {field.name for field, _ in change.retyped}
            edges = [edge for edge in self._index.column_edges_from[node.id] if edge.source.field in hit]
            if edges:
                evidence.append(
                    f"this feeds {listed(sorted({self._index.column_label(edge.target) for edge in edges}))}"
                )
            summary = f"the schema of {node.label(self._index)} changed: {change.description}"
            yield Finding("schema_change", node, summary, tuple(evidence), change.time_s, harmless=not hit)

    def _failed_assertions(self, node: Node) -> Iterator[Finding]:
        for time_s, result in self._timeline.assertions(node.id):
            if not result.success:
                subject = node.label(self._index) + (f".{result.column}" if result.column else "")
                evidence = (f"reported at {moment(time_s)}", *_clipped(result.description.splitlines()))
                yield Finding(
                    "failed_assertion",
                    node,
                    f"{subject} failed the assertion {result.name}",
                    evidence,
                    time_s,
                )

    def _row_jump(self, node: Node) -> Iterator[Finding]:
        measures = self._timeline.measured_rows(node.id)
        if len(measures) > 1 and measures[-1][1] >= measures[-2][1]:
            # Measuring a table twice between loads says nothing of how it usually grows.
            measures = [next(same) for _, same in groupby(measures, key=lambda measure: measure[1])]
        series = [("its latest measures were", measures)]
        for job in self._index.writers[node.id]:
            # A streaming run's count grows for as long as it runs, and says nothing beside another's.
            done = [run for run in self._timeline.runs(job) if run.state == "COMPLETED" and not run.streaming]
            counts = [
                (run.last_s, rows) for run in done if (rows := self._timeline.rows(run, node.id)) is not None
            ]
            series.insert(0, (f"the latest runs of {self._index.job_label(job)} wrote", counts))
        for source, counts in series:
            if usual := _jump([rows for _, rows in counts], _ROW_FACTOR):
                time_s, rows = counts[-1]
                summary = (
                    f"the row count of {node.label(self._index)} went from about {usual:,.0f} to {rows:,}"
                )
                evidence = (f"{source} {'; '.join(f'{each:,}' for _, each in counts[-5:])} rows",)
                yield Finding("row_count", node, summary, evidence, time_s)
                return

    def _staleness(self, node: Node) -> Iterator[Finding]:
        last_s = self._timeline.last_written_s(node.id)
        if last_s is None:
            return

        def stale(reason: str) -> Finding:
            evidence = (f"it was last written at {moment(last_s)}", reason)
            return Finding("stale", node, f"{node.label(self._index)} is stale", evidence, last_s)

        if limit_s := self._fresh_within_s.get(node.id):
            if (age_s := self._lineage.now_s - last_s) > limit_s:
                yield stale(f"that is {span(age_s)} ago, and the contract allows {span(limit_s)}")
            return
        for job in self._index.writers[node.id]:
            run = self._timeline.latest_run(job)
            if run is None or (run.state == "RUNNING" and (run.streaming or run.heartbeats_s)):
                continue
            ends_s = [max(map(_completed_s, group)) for group in self._timeline.executions(job)]
            schedule_s = _rhythm_s(list(filter(None, ends_s)))
            if schedule_s and schedule_s >= _LEAST_SCHEDULE_S:
                # A daily job is not late merely because its hourly input has moved on.
                if self._now_s - last_s > 2 * schedule_s:
                    yield stale(f"{self._index.job_label(job)} used to write it every {span(schedule_s)}")
            elif run.state != "RUNNING" and (unread := self._unread_input(job, last_s)):
                yield stale(unread)

    def _unread_input(self, job: Name, since_s: float) -> str | None:
        """New data that has come since: a heartbeat is no sign of any, so look through running streams."""
        waiting, seen = list(self._index.inputs[job]), {*self._index.inputs[job]}
        while waiting:
            dataset = waiting.pop()
            for writer in self._index.writers[dataset]:
                runs = [run for run in self._timeline.writes(dataset) if run.job == writer]
                arrival_s = max((_completed_s(run) for run in runs if not run.streaming), default=0)
                if arrival_s > since_s and not self._feeds(job, writer):
                    who = self._index.job_label(writer)
                    return f"{who} wrote {self._index.label(dataset)} after that, at {moment(arrival_s)}"
                if any(run.streaming for run in runs[-1:]):
                    waiting += [name for name in self._index.inputs[writer] if name not in seen]
                    seen.update(self._index.inputs[writer])
        return None

    def _feeds(self, job: Name, other: Name) -> bool:
        """In a cycle, one of the jobs always ran last."""
        return other in Walk(self._index, _node("job", job), downstream=True).jobs


def _completed_s(run: Run) -> float:
    return run.final[0] if run.final and run.state == "COMPLETED" else 0.0
