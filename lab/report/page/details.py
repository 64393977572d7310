"""This module writes what the page says of one job or dataset: its names, facts, SQL, error and history."""

from collections import defaultdict
from typing import Any

from lab.lineage.model import nodes
from lab.lineage.model.graph import Name
from lab.lineage.model.index import spellings
from lab.lineage.model.records import JobRun
from lab.lineage.model.renames import renamed
from lab.lineage.model.sources import Lineage
from lab.lineage.model.timeline import Timeline
from lab.lineage.questions.node_history import history_of
from lab.lineage.wording import moment, span
from lab.report.lines import printable
from lab.report.page.raw_events import RawEvents, capture_methods, short_label
from lab.report.page.texts import Need, Texts
from lab.report.picture import Node, Picture

HISTORY_ENTRIES = 20

Document = dict[str, Any]


class Details:
    def __init__(self, lineage: Lineage, picture: Picture, raw: RawEvents, texts: Texts) -> None:
        self._lineage, self._picture, self._raw, self._texts = lineage, picture, raw, texts
        self._index, self._timeline = lineage.index, lineage.timeline
        self._spellings: dict[Node, list[Node]] = defaultdict(list)
        for spelled in raw.counts:
            self._spellings[self.current(spelled)].append(spelled)

    def current(self, spelled: Node) -> Node:
        """Find the node that an event's name stands for."""
        name = renamed(spelled.name, self._lineage.renames)
        return Node(spelled.kind, name if spelled.kind == "job" else self._index.main(name))

    def of(self, node: Node) -> Document:
        own = self._job(node) if node.kind == "job" else self._dataset(node.name)
        return own | {
            "kind": node.kind,
            "title": printable(self._picture.title(node)),
            "namespace": printable(node.name.namespace),
            "facts": [fact for fact in own["facts"] if fact[1]],
            "eventCount": sum(self._raw.counts[each] for each in self._spellings[node]),
            "history": self._history(node) if self._timeline else None,
        }

    def _dataset(self, name: Name) -> Document:
        index = self._picture.index
        written_s = self._timeline.last_written_s(name) if self._timeline else None
        return {
            "label": index.label(name),
            "names": [spelling for each in index.names(name) for spelling in spellings(each)],
            "facts": [
                ("Written", moment(written_s) if written_s else ""),
                ("Dropped", "yes" if name in index.datasets and index.datasets[name].dropped else ""),
                ("Owner", ", ".join(self._lineage.dataset_owners(name))),
                ("Namespace", name.namespace),
                ("Name", name.name),
                *(("Alias", str(alias)) for alias in index.names(name)[1:]),
            ],
        }

    def _job(self, node: Node) -> Document:
        job, names = self._index.jobs.get(node.name), [each.name for each in self._spellings[node]]
        run = self._timeline.latest_run(node.name) if self._timeline else None
        producers = {each for name in names for each in self._raw.producers[name]}
        if self._timeline and not producers:
            producers = {self._timeline.producers.get(node.name, "")}
        engine = next(filter(None, map(self._raw.engines.get, names)), "")
        describers = {each for name in names for each in self._raw.describers[name]}
        capture = capture_methods(describers) or capture_methods(producers)
        integration = run.integration if run and run.integration else engine
        # A page made from a saved graph is how lineage is shared without SQL.
        statements = job.sql or () if job and self._timeline else ()
        return {
            "label": self._picture.index.job_label(node.name),
            "names": [node.name.name, str(node.name)],
            "short": short_label(node.name, job.parents or (), integration) if job else None,
            "state": job.state if job else "UNKNOWN",
            "engine": engine,
            "capture": capture,
            "error": self._error(self._timeline, node.name) if self._timeline else None,
            "sql": [self._texts.place(each, Need.SQL) for each in statements if each],
            "facts": [
                ("Owner", ", ".join(self._lineage.job_owners(node.name))),
                ("Namespace", node.name.namespace),
                ("Engine", engine),
                ("Captured", capture),
                ("Run", run.id if run else ""),
                *(("Emitter", each) for each in sorted(producers)[:6]),
            ],
        }

    def _error(self, timeline: Timeline, job: Name) -> tuple[int | None, str] | None:
        """Give the error of the job's latest run, and the name of the parent if it is a parent's."""
        run = timeline.relations.failed_ancestor(job) or timeline.latest_run(job)
        if not (run and (source := _source_of_error(timeline, run))):
            return None
        owner = timeline.job_name(source.job)
        place = self._texts.place(self._raw.error(source.id) or timeline.error(source), Need.ERROR)
        return place, "" if owner == job else printable(self._index.job_label(owner))

    def _history(self, node: Node) -> Document:
        asked = nodes.Node(node.kind, node.name.namespace, node.name.name)
        past = history_of(self._lineage, asked).latest(HISTORY_ENTRIES)
        runs = [
            (
                moment(run.started_s),
                run.state,
                "" if run.duration_s is None else span(run.duration_s),
                run.rows,
                printable(self._index.job_label(run.job)) if node.kind == "dataset" else "",
                self._texts.place(run.error and (self._raw.error(run.run_id) or run.error), Need.HISTORY),
            )
            for run in past.runs
        ]
        changes = [
            (moment(each.time_s), each.summary, self._texts.place("\n".join(each.details), Need.HISTORY))
            for each in past.changes
        ]
        measures = [(moment(time_s), rows) for time_s, rows in past.measures]
        return {"runs": runs, "changes": changes, "measures": measures, "omitted": past.omitted}


def _source_of_error(timeline: Timeline, run: JobRun) -> JobRun | None:
    error, runs = timeline.error(run), (run, *timeline.relations.ancestors(run))
    return next(each for each in runs if each.error and each.error[1] == error) if error else None
