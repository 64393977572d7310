"""This module puts all that the page shows into one JSON document, which only assets/model.js reads."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain, zip_longest
from pathlib import Path
from typing import Any

import msgspec

from lab.core.errors import InputError
from lab.lineage.contracts.contract import Contract
from lab.lineage.model.events import text
from lab.lineage.model.gaps import REASONS, Fields, Reason
from lab.lineage.model.graph import Column, Name
from lab.lineage.model.renames import renamed
from lab.lineage.model.sources import Lineage
from lab.lineage.questions.proof import Pair, graph_digest, read_proof
from lab.lineage.questions.steps import column_of
from lab.lineage.wording import moment, span
from lab.report.findings import Findings
from lab.report.lines import printable
from lab.report.page.live import Live
from lab.report.page.raw_events import RawEvents, capture_methods, within_budget
from lab.report.picture import Node, Picture, how
from lab.report.text import STORES

Document = dict[str, Any]


def page_model(
    lineage: Lineage,
    contract: Contract | None,
    raw: RawEvents,
    proof_path: Path | None = None,
    notices: Sequence[str] = (),
    *,
    live: Live | None = None,
) -> str:
    """Write JSON in ASCII, with no `<`, so that it can stand inside a script element."""
    proof, proof_notices = _proof_of(lineage, proof_path)
    live = live or Live()
    held = (f"Event {each.sequence} of {each.label} was held back: {each.reason}" for each in live.held_back)
    notices = [*notices, *proof_notices, *held, *filter(None, [live.relay_error])]
    lineage, findings = lineage.with_renames(contract.rename if contract else ()), Findings()
    if contract:
        try:
            findings = Findings.of(contract, lineage)
        except InputError as error:
            notices = [*notices, f"The contract was not checked. {error.cause}"]
    document = _Model(lineage, findings, raw, proof).document() | {"notices": list(notices)}
    return json.dumps(document, separators=(",", ":")).replace("<", "\\u003c")


def _proof_of(lineage: Lineage, path: Path | None) -> tuple[Sequence[Pair], list[str]]:
    try:
        proof = read_proof(path) if path and lineage.graph.column_edges else None
    except InputError as error:
        return (), [f"{error.cause} {error.remedy}"]
    if proof and proof.graph_digest != graph_digest(lineage.graph):
        return proof.pairs, ["The proof is of other column lineage than this. `lab prove` tests it again."]
    return proof.pairs if proof else (), []


class _Model:
    def __init__(self, lineage: Lineage, findings: Findings, raw: RawEvents, proof: Sequence[Pair]) -> None:
        self._lineage, self._findings, self._raw, self._proof = lineage, findings, raw, proof
        # Before `raw` is read: a server's events are fetched, and so watched, only now.
        self._timeline = lineage.timeline
        self._picture = Picture(lineage.graph)
        jobs = (Node("job", job.id) for job in lineage.graph.jobs)
        nodes = dict.fromkeys(chain(self._picture.nodes, jobs, findings.absent))
        self._places = {node: place for place, node in enumerate(nodes)}
        self._spellings: dict[Node, list[Node]] = defaultdict(list)
        for spelled in raw.counts:
            self._spellings[self._current(spelled)].append(spelled)

    def document(self) -> Document:
        events, events_of = self._events()
        links = dict.fromkeys(self._picture.links, "") | self._findings.links
        ends = {
            column: (self._places[Node("dataset", dataset)], place)
            for dataset, columns in self._picture.columns.items()
            for place, column in enumerate(columns)
        }
        return {
            "store": STORES[self._lineage.store]
            if self._timeline or self._lineage.store != "events"
            else "a saved graph",
            "nodes": [self._node(node) | {"events": events_of[node]} for node in self._places],
            "links": [
                (self._places[source], self._places[target], mark) for (source, target), mark in links.items()
            ],
            "flows": [
                (
                    ends[edge.source],
                    ends[edge.target],
                    self._places[Node("job", edge.job)],
                    edge.direct,
                    how([edge]),
                )
                for edge in self._lineage.graph.column_edges
                if edge.source != edge.target
            ],
            "gaps": list(self._gaps(ends)),
            "checks": [
                msgspec.to_builtins(check)
                | {"nodes": [self._places[node] for node in nodes if node in self._places]}
                for check, nodes in self._findings.checks
            ],
            "proof": [(self._end(each.source), self._end(each.target), each.verdict) for each in self._proof],
            "events": events,
        }

    def _gaps(self, ends: dict[Column, tuple[int, int]]) -> Iterator[tuple[object, ...]]:
        """Yield the unknown hops. Each target is a dataset and one of its columns, or null for any."""
        sources: dict[tuple[Name, Reason, Name | None, Fields], list[int]] = defaultdict(list)
        for gap in self._lineage.index.gaps():
            fields = (None,) if gap.any_column else gap.fields
            sources[gap.job, gap.reason, gap.target, fields].append(self._places[Node("dataset", gap.source)])
        # Outputs with the same sources share an entry, or a job with many of both would fill the page.
        targets: dict[tuple[Name, Reason, tuple[int, ...]], list[tuple[int, int | None]]] = defaultdict(list)
        for (job, reason, target, fields), places in sources.items():
            targets[job, reason, tuple(places)] += [
                ends[column_of(target, field)] if field else (self._places[Node("dataset", target)], None)
                for field in fields
                if target
            ]
        for (job, reason, origins), reached in targets.items():
            yield self._places[Node("job", job)], REASONS[reason], origins, reached, reason == "no_schema"

    def _crossings(self, job: Name) -> list[tuple[int, int]] | None:
        """Pair each input with the outputs that it leads to, or give None if each leads to all."""
        index = self._lineage.index
        sources, targets = index.sources[job], index.targets[job]
        if not (index.column_edges_of[job] or (job in index.jobs and index.jobs[job].flows)):
            return None
        pairs = [
            (self._places[Node("dataset", source)], self._places[Node("dataset", target)])
            for source in sources
            for target in index.lineage(job).targets_of(source)
        ]
        return None if len(pairs) == len(sources) * len(targets) else pairs

    def _current(self, spelled: Node) -> Node:
        name = renamed(spelled.name, self._lineage.renames)
        return Node(spelled.kind, name if spelled.kind == "job" else self._lineage.index.main(name))

    def _end(self, column: Column) -> tuple[str, str, str | None]:
        dataset = self._current(Node("dataset", column.dataset))
        return self._picture.title(dataset), dataset.name.namespace, column.field

    def _node(self, node: Node) -> Document:
        common = {
            "id": json.dumps([node.kind, node.name.namespace, node.name.name]),
            "kind": node.kind,
            "title": printable(self._picture.title(node)),
            "namespace": printable(node.name.namespace),
            "absent": node in self._findings.absent,
            "eventCount": sum(self._raw.counts[each] for each in self._spellings[node]),
        }
        return common | (self._job(node) if node.kind == "job" else self._dataset(node.name))

    def _job(self, node: Node) -> Document:
        job, names = self._lineage.index.jobs.get(node.name), [each.name for each in self._spellings[node]]
        producers = {each for name in names for each in self._raw.producers[name]}
        if self._timeline and not producers:
            producers = {self._timeline.producers.get(node.name, "")}
        engine = next(filter(None, map(self._raw.engines.get, names)), "")
        describers = {each for name in names for each in self._raw.describers[name]}
        capture = capture_methods(describers) or capture_methods(producers)
        facts = [
            ("Namespace", node.name.namespace),
            ("Engine", engine),
            ("Captured", capture),
            ("Owner", ", ".join(self._lineage.job_owners(node.name))),
            *self._run_facts(node.name),
            *(("Emitter", each) for each in sorted(producers)[:6]),
        ]
        return {
            "state": job.state if job else "UNKNOWN",
            "engine": engine,
            "capture": capture,
            "facts": [fact for fact in facts if fact[1]],
            "columns": [],
            "crossings": self._crossings(node.name),
            "family": [self._places[Node("job", each)] for each in self._lineage.index.family(node.name)],
        }

    def _run_facts(self, job: Name) -> Iterator[tuple[str, str]]:
        if self._timeline and (run := self._timeline.latest_run(job)):
            yield "Error", run.error[1] if run.error else ""
            yield "Started", moment(run.first_s) if run.first_s else ""
            yield "Took", "" if run.duration_s is None else span(run.duration_s)
            rows = self._timeline.rows(run)
            yield "Rows written", "" if rows is None else f"{rows:,}"
            yield "Run", run.id

    def _dataset(self, name: Name) -> Document:
        datasets = self._lineage.index.datasets
        written_s = self._timeline.last_written_s(name) if self._timeline else None
        facts = [
            ("Namespace", name.namespace),
            ("Name", name.name),
            *(("Alias", str(alias)) for alias in self._lineage.index.names(name)[1:]),
            ("Owner", ", ".join(self._lineage.dataset_owners(name))),
            ("Dropped", "yes" if name in datasets and datasets[name].dropped else ""),
            ("Written", moment(written_s) if written_s else ""),
        ]
        types = self._picture.types(name)
        columns = [
            (
                each.field and printable(each.field),
                types.get(each.field or "", ""),
                self._findings.private.get(each, ""),
            )
            for each in self._picture.columns.get(name, ())
        ]
        return {"facts": [fact for fact in facts if fact[1]], "columns": columns}

    def _events(self) -> tuple[list[Document], dict[Node, list[int]]]:
        """Take each node's newest event, then each one's next, for as long as there is room."""
        newest_first = (sorted(kept.values(), reverse=True) for kept in self._raw.kept.values())
        owners = {raw.number: node for node, kept in self._raw.kept.items() for raw in kept.values()}
        events: list[Document] = []
        events_of: dict[Node, list[int]] = defaultdict(list)
        for raw, content in sorted(within_budget(chain.from_iterable(zip_longest(*newest_first)))):
            nodes = (owners[raw.number], *(Node("dataset", name) for name in raw.datasets))
            for node in set(map(self._current, nodes)):
                events_of[node].append(len(events))
            events.append(
                {
                    "type": text(raw.event.get("eventType")) or "STATIC",
                    "time": moment(raw.time_s) if raw.time_s else "",
                    "subject": printable(nodes[0].name.name),
                    "capture": capture_methods({text(raw.event.get("producer"))}),
                    "repairs": sorted(set(raw.repairs)),
                    "text": content,
                }
            )
        return events, events_of
