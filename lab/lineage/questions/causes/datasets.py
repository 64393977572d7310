"""This module finds datasets that are gone, have changed, fail a test or are late."""

from collections.abc import Iterator, Mapping
from itertools import groupby

from lab.lineage.model.graph import Name
from lab.lineage.model.lifecycle import LifecycleChange
from lab.lineage.model.nodes import Node
from lab.lineage.model.spelling import column_key
from lab.lineage.questions.causes.baselines import jump, rhythm_s
from lab.lineage.questions.causes.failures import failed_before_tests
from lab.lineage.questions.causes.findings import Finding, Inquiry, Weight, clipped, completed_s
from lab.lineage.wording import listed, moment, span

_ROW_FACTOR = 2
_LEAST_SCHEDULE_S = 300


class DatasetFindings:
    def __init__(self, inquiry: Inquiry, fresh_within_s: Mapping[Name, float]) -> None:
        self._inquiry = inquiry
        self._index = inquiry.index
        self._timeline = inquiry.timeline
        self._fresh_within_s = fresh_within_s

    def of(self, node: Node) -> Iterator[Finding]:
        yield from self._schema_changes(node)
        yield from self._failed_assertions(node)
        yield from self._row_jump(node)
        removal = self._timeline.removal(node.id)
        if removal is None:
            yield from list(self._staleness(node))[:1]
        elif node.id == self._inquiry.asked or not self._is_routine(removal):
            what = removal.description(self._index.label)
            evidence = (f"reported by {self._inquiry.reporter(removal.run)} at {moment(removal.time_s)}",)
            yield Finding("dropped", node, f"{node.label(self._index)} was {what}", evidence, removal.time_s)

    def _is_routine(self, removal: LifecycleChange) -> bool:
        """Tell whether it is a staging table that its own pipeline cleared away, and nothing reads since."""
        remover = removal.run
        readers = (self._timeline.latest_run(job) for job in self._index.consumers[removal.dataset])
        if any(run and run is not remover and run.first_s > removal.time_s for run in readers):
            return False
        if removal.change == "RENAME":
            return True
        if remover is None:
            return False
        writers = self._timeline.writes(removal.dataset)[-1:]
        return (
            removal.dataset in self._index.inputs[self._inquiry.job_of(remover)]
            or any(run.job == remover.job or (run.parent and run.parent == remover.parent) for run in writers)
            or bool(not writers and remover.inputs)
        )

    def _schema_changes(self, node: Node) -> Iterator[Finding]:
        changes = [
            each for each in self._timeline.schema_changes(node.id) if each.time_s > self._inquiry.recent_s
        ]
        for change in changes[-1:]:
            evidence = [f"reported by {self._inquiry.reporter(change.run)} at {moment(change.time_s)}"]
            hit = {column_key(field.name) for field in (*change.removed, *(old for old, _ in change.retyped))}
            edges = self._index.column_edges_from[node.id]
            if fed := {edge.target for edge in edges if column_key(edge.source.field or "") in hit}:
                evidence.append(f"this feeds {listed(sorted(map(self._index.column_label, fed)))}")
            summary = f"the schema of {node.label(self._index)} changed: {change.description}"
            weight: Weight = "full" if hit else "harmless"
            yield Finding("schema_change", node, summary, tuple(evidence), change.time_s, weight=weight)

    def _failed_assertions(self, node: Node) -> Iterator[Finding]:
        for result in self._timeline.assertions(node.id):
            assertion = result.assertion
            if assertion.success:
                continue
            subject = node.label(self._index) + (f".{assertion.column}" if assertion.column else "")
            summary = (
                f"{subject} failed the assertion {assertion.name}{' (severity: warn)' * assertion.warns}"
            )
            reporter = f" by {self._inquiry.reporter(result.run)}" if result.run else ""
            evidence = [
                f"reported{reporter} at {moment(result.time_s)}",
                *clipped(assertion.description.splitlines()),
            ]
            weight: Weight = "warning" if assertion.warns else "full"
            if failed := failed_before_tests(self._timeline, node.id, result):
                names = listed(sorted(set(map(self._inquiry.reporter, failed))))
                evidence.append(f"the test may have been skipped, as {names} had failed")
                weight = "warning" if assertion.warns else "secondary"
            yield Finding("failed_assertion", node, summary, tuple(evidence), result.time_s, weight=weight)

    def _row_jump(self, node: Node) -> Iterator[Finding]:
        measures = self._timeline.measured_rows(node.id)
        if len(measures) > 1 and measures[-1][1] >= measures[-2][1]:
            # Measuring a table twice between loads says nothing of how it usually grows.
            measures = [next(same) for _, same in groupby(measures, key=lambda measure: measure[1])]
        series = [("its latest measures were", measures)]
        for job in self._index.writers[node.id]:
            # A streaming run's count grows for as long as it runs, and says nothing beside another's.
            runs = (run for run in self._timeline.writes(node.id) if self._inquiry.job_of(run) == job)
            done = [run for run in runs if run.state == "COMPLETED" and not run.streaming]
            counts = [
                (run.last_s, rows) for run in done if (rows := self._timeline.rows(run, node.id)) is not None
            ]
            series.insert(0, (f"the latest runs of {self._index.job_label(job)} wrote", counts))
        for source, counts in series:
            if usual := jump([rows for _, rows in counts], _ROW_FACTOR):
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
            if (age_s := self._inquiry.lineage.now_s - last_s) > limit_s:
                yield stale(f"that is {span(age_s)} ago, and the contract allows {span(limit_s)}")
            return
        writers = {run.job for run in self._timeline.writes(node.id)}
        for job in self._index.producers[node.id]:
            run, state = self._timeline.latest_run(job), self._timeline.relations.state(job)
            if (
                run is None
                or run.job not in writers
                or (state == "RUNNING" and (run.streaming or run.heartbeats_s))
            ):
                continue
            ends_s = [max(map(completed_s, group)) for group in self._timeline.executions(job)]
            schedule_s = rhythm_s(list(filter(None, ends_s)))
            if schedule_s and schedule_s >= _LEAST_SCHEDULE_S:
                # A daily job is not late merely because its hourly input has moved on.
                if self._inquiry.now_s - last_s > 2 * schedule_s:
                    yield stale(f"{self._index.job_label(job)} used to write it every {span(schedule_s)}")
            elif state != "RUNNING" and (unread := self._inquiry.unread_input(job, last_s)):
                yield stale(unread)
