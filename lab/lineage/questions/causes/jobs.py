"""This module finds jobs whose runs failed, stopped, fell silent or changed."""

from collections.abc import Iterator, Sequence
from itertools import dropwhile

from msgspec.structs import replace

from lab.lineage.model.graph import Name
from lab.lineage.model.nodes import Node
from lab.lineage.model.records import JobRun
from lab.lineage.model.runs import is_micro_batched
from lab.lineage.model.sql import sql_difference
from lab.lineage.questions.causes.baselines import jump, rhythm_s
from lab.lineage.questions.causes.failures import failed_before_tests, standing_failures, written_well_after
from lab.lineage.questions.causes.findings import EVIDENCE_LINES, Finding, Inquiry, Kind, clipped, node_of
from lab.lineage.wording import moment, span

_DURATION_FACTOR = 3
_LEAST_DURATION_JUMP_S = 30
_LEAST_SILENCE_S = 600


class JobFindings:
    def __init__(self, inquiry: Inquiry) -> None:
        self._inquiry = inquiry
        self._index = inquiry.index
        self._timeline = inquiry.timeline
        self._runs = inquiry.timeline.relations

    def of(self, node: Node) -> Iterator[Finding]:
        yield from self._failures(node)
        if run := self._timeline.latest_run(node.id):
            yield from self._stopped_or_silent(node, run)
            yield from self._duration_jump(node, run)
        for change in list(self._timeline.sql_changes(node.id))[-1:]:
            if change.run.first_s > self._inquiry.recent_s:
                evidence = clipped(sql_difference(change.before, change.after))
                summary = f"the SQL of {node.label(self._index)} changed at {moment(change.run.first_s)}"
                yield Finding("sql_change", node, summary, evidence, change.run.first_s)

    def beside_tests(self, dataset: Name) -> Iterator[Finding]:
        """Where no job is known to write the dataset, find failures that may have kept it from running."""
        if self._index.producers[dataset]:
            return
        label = self._index.label(dataset)
        for result in self._timeline.assertions(dataset):
            for run in failed_before_tests(self._timeline, dataset, result):
                yield self._ended(run, f"the same parent run then tested {label} without having written it")

    def _failures(self, node: Node) -> Iterator[Finding]:
        label = node.label(self._index)
        targets = set(self._index.targets[node.id])
        wanted = targets & self._inquiry.datasets
        for run in standing_failures(self._timeline, node.id, targets, wanted):
            if run.ended_by:
                yield self._ended(run.ended_by, f"its child {label} had not ended (run {run.id})")
            else:
                yield self._ended(run)
        cause = self._runs.failed_ancestor(node.id)
        if cause and not all(written_well_after(self._timeline, dataset, cause) for dataset in wanted):
            finding = self._ended(cause.ended_by or cause, f"its child {label} has not run since")
            yield replace(finding, weight="secondary")

    def _ended(self, run: JobRun, *notes: str) -> Finding:
        node = node_of("job", self._inquiry.job_of(run))
        time_s, state = run.final or (run.last_s, run.state)
        kind: Kind = "failed_run" if state == "FAILED" else "stopped_run"
        summary = f"{node.label(self._index)} {'failed' if state == 'FAILED' else 'was stopped'}"
        error = clipped(_error_lines(self._timeline.error(run)))
        evidence = (f"run {run.id} ended {state} at {moment(time_s)}", *error, *notes)
        return Finding(kind, node, summary, evidence, time_s, run_id=run.id)

    def _stopped_or_silent(self, node: Node, run: JobRun) -> Iterator[Finding]:
        label, state = node.label(self._index), self._runs.state(node.id)
        if state == "COMPLETED" and run.streaming:
            if unread := self._inquiry.unread_input(node.id, run.ended_s):
                evidence = (f"run {run.id} ended at {moment(run.ended_s)}", unread)
                yield Finding(
                    "stopped_run", node, f"the streaming job {label} has stopped", evidence, run.ended_s
                )
        elif state == "RUNNING":
            execution = self._timeline.executions(node.id)[-1]
            in_steps = is_micro_batched(execution)
            beats_s: Sequence[float] = [each.first_s for each in execution] if in_steps else run.heartbeats_s
            beat_s, silence_s = rhythm_s(beats_s), self._inquiry.now_s - run.last_s
            if not beat_s or silence_s <= max(10 * beat_s, _LEAST_SILENCE_S):
                return
            # Micro-batches, and a run that reports rows, may speak only when there is data.
            if not (in_steps or run.rows is not None) or self._inquiry.unread_input(node.id, run.last_s):
                reporter = "its micro-batches came" if in_steps else f"run {run.id} reported"
                rhythm = f"{reporter} every {span(beat_s)} until {moment(run.last_s)}"
                summary = f"{label} has been silent for {span(silence_s)}"
                yield Finding("silent_run", node, summary, (rhythm,), run.last_s)

    def _duration_jump(self, node: Node, run: JobRun) -> Iterator[Finding]:
        if run.streaming or run.state != "COMPLETED" or not run.duration_s:
            return
        runs = [group[-1] for group in self._timeline.executions(node.id)]
        durations = [each.duration_s for each in runs if each.state == "COMPLETED" and each.duration_s]
        usual = jump(durations, _DURATION_FACTOR)
        if usual and abs(run.duration_s - usual) >= _LEAST_DURATION_JUMP_S:
            summary = f"{node.label(self._index)} took {span(run.duration_s)}, against a usual {span(usual)}"
            evidence = (f"its latest runs took {', '.join(map(span, durations[-5:]))}",)
            yield Finding("duration", node, summary, evidence, run.last_s)


def _error_lines(error: str) -> list[str]:
    """Split an error into lines, without a Python traceback's frames if they would hide its exception."""
    lines = [line for line in error.splitlines() if line.strip()]
    if len(lines) > EVIDENCE_LINES and lines[0].endswith("Traceback (most recent call last):"):
        lines = list(dropwhile(lambda line: line[0].isspace(), lines[1:])) or lines
    return [line.strip() for line in lines]
