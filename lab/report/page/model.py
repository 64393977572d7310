"""This module puts all that the page shows into one JSON document, which only assets/model.js reads."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from pathlib import Path

import msgspec

from lab.core.errors import InputError
from lab.lineage.contracts.contract import Contract
from lab.lineage.model.events import text
from lab.lineage.model.gaps import REASONS, Fields, Reason
from lab.lineage.model.graph import Column, Graph, Name
from lab.lineage.model.sources import Lineage
from lab.lineage.questions.diff import Change
from lab.lineage.questions.proof import Pair, graph_digest, read_proof
from lab.lineage.questions.steps import column_of
from lab.lineage.questions.walk import Walk
from lab.lineage.wording import moment
from lab.report.findings import Findings
from lab.report.lines import printable
from lab.report.page.details import Details, Document
from lab.report.page.live import Live
from lab.report.page.marks import Marks, Remark, trouble_marks
from lab.report.page.overlay import Overlay
from lab.report.page.raw_events import RawEvents, capture_methods, emitter_of
from lab.report.page.texts import Texts, left_out_text
from lab.report.picture import Node, Picture, how
from lab.report.text import STORES
from lab.report.warnings import disagreements

Warn = Callable[[str], None]
# The place of a node, and of one of its columns or None for the whole of it.
_End = tuple[int, int | None]


def page_model(
    lineage: Lineage,
    contract: Contract | None,
    raw: RawEvents,
    proof_path: Path | None = None,
    notices: Sequence[str] = (),
    *,
    live: Live | None = None,
    walk: Walk | None = None,
    warn: Warn | None = None,
) -> str:
    proof, proof_notices = _proof_of(lineage, proof_path)
    notices = [*notices, *proof_notices]
    lineage, findings = contract.view_of(lineage) if contract else lineage, Findings()
    notices += disagreements(lineage.index)
    if contract:
        try:
            findings = Findings.of(contract, lineage)
        except InputError as error:
            notices = [*notices, f"The contract was not checked. {error.cause}"]
    model = _Model(lineage, lineage.graph, trouble_marks(lineage, contract), findings, raw, live or Live())
    more = {"notices": notices, "proof": model.proof(proof), "answer": walk and model.answer(walk)}
    return _written(model.document() | more, warn)


def diff_model(
    old: Lineage,
    new: Lineage,
    changes: Sequence[Change],
    warnings: Sequence[str],
    raw: RawEvents,
    warn: Warn | None,
) -> str:
    overlay = Overlay(old.index, new.index, changes)
    document = _Model(new, overlay.graph, overlay.marks(), Findings(), raw, Live()).document()
    return _written(document | {"notices": list(warnings), "proof": [], "isDiff": True}, warn)


def _written(document: Document, warn: Warn | None) -> str:
    """Write JSON in ASCII, with no `<`, so that it can stand inside a script element."""
    if warn and document["leftOut"]:
        warn(document["leftOut"])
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
    """`drawn` is the lineage's graph, and in a diff also what that has lost."""

    def __init__(
        self, lineage: Lineage, drawn: Graph, marks: Marks, findings: Findings, raw: RawEvents, live: Live
    ) -> None:
        self._lineage, self._marks, self._findings, self._raw, self._live = (
            lineage,
            marks,
            findings,
            raw,
            live,
        )
        self._picture, self._texts = Picture(drawn), Texts()
        # A server's events are fetched, and so watched, only once the details ask for the timeline.
        self._details = Details(lineage, self._picture, raw, self._texts)
        self._held_nodes = [
            self._details.current(Node("job" if each.is_job else "dataset", each.subject))
            if each.subject
            else None
            for each in live.held_back
        ]
        # A parent may have sent no event, and all of a job's events may have been held back.
        jobs = (Node("job", job) for job in chain(self._picture.index.jobs, lineage.index.children))
        held = (node for node in self._held_nodes if node and node.kind == "job")
        nodes = chain(self._picture.nodes, jobs, (each.node for each in marks.remarks), held, findings.absent)
        self._places = {node: place for place, node in enumerate(dict.fromkeys(nodes))}
        self._ends: dict[Column, _End] = {
            column: (self._places[Node("dataset", dataset)], place)
            for dataset, columns in self._picture.columns.items()
            for place, column in enumerate(columns)
        }
        self._flows = [edge for edge in drawn.column_edges if edge.source != edge.target]
        self._rows = {self._dataset(name): rows for name, rows in live.rows.items()}
        causes = (each for found in marks.why.values() for each in found or ())
        self._remarks = {
            each: place for place, each in enumerate(dict.fromkeys(chain(marks.remarks, causes)))
        }

    def document(self) -> Document:
        nodes = [self._node(node) for node in self._places]
        texts = self._texts.kept()
        events = self._events(nodes)
        links = dict.fromkeys(self._picture.links, "") | self._findings.links | self._marks.links
        lineage, live = self._lineage, self._live
        return {
            "store": STORES[lineage.store]
            if lineage.timeline or lineage.store != "events"
            else "a saved graph",
            "nodes": nodes,
            "links": [
                (self._places[source], self._places[target], mark) for (source, target), mark in links.items()
            ],
            "flows": [
                (
                    self._ends[edge.source],
                    self._ends[edge.target],
                    self._places[Node("job", edge.job)],
                    edge.direct,
                    how([edge]),
                    self._marks.flows.get(edge, "") if self._marks.flows else "",
                )
                for edge in self._flows
            ],
            "gaps": list(self._gaps()),
            "checks": list(self._checks()),
            "remarks": [self._remark(each) for each in self._remarks],
            "marked": [self._remarks[each] for each in dict.fromkeys(self._marks.remarks)],
            "heldBack": [
                (each.sequence, printable(each.label), each.reason, node and self._places.get(node))
                for each, node in zip(live.held_back, self._held_nodes, strict=True)
            ],
            "relayError": live.relay_error,
            "dataUnchecked": live.data_unchecked,
            "warnings": list(map(printable, lineage.warnings)),
            "texts": texts,
            "events": events,
            "leftOut": left_out_text(sum(map(len, self._raw.kept.values())) - len(events), texts.count(None)),
        }

    def proof(self, pairs: Sequence[Pair]) -> list[tuple[object, ...]]:
        def end(column: Column) -> tuple[str, str, str | None]:
            dataset = self._dataset(column.dataset)
            return self._picture.title(dataset), dataset.name.namespace, column.field

        return [(end(each.source), end(each.target), each.verdict) for each in pairs]

    def answer(self, walk: Walk) -> Document:
        """List a walk's steps: the job, the places before and after it, its flows, and why it is unknown."""
        flows = {edge: place for place, edge in enumerate(self._flows)}
        origin = None if walk.start.kind == "job" else walk.start.column
        steps = []
        for visit in walk.visits:
            step, near = visit.step, visit.previous.step.place if visit.previous else origin
            steps.append(
                (
                    self._places[Node("job", step.job)],
                    *[end and self._end(end) for end in (near, step.place)][:: 1 if walk.downstream else -1],
                    [flows[edge] for edge in step.edges if edge in flows],
                    "; ".join(REASONS[gap.reason] for gap in step.gaps),
                )
            )
        start = self._end(origin) if origin else (self._places[Node("job", walk.start.id)], None)
        return {"start": start, "side": "downstream" if walk.downstream else "upstream", "steps": steps}

    def _dataset(self, spelled: Name) -> Node:
        return self._details.current(Node("dataset", spelled))

    def _end(self, place: Column) -> _End:
        return self._ends[place] if place.field else (self._places[Node("dataset", place.dataset)], None)

    def _checks(self) -> Iterator[Document]:
        data = [(check, [self._dataset(name)] if name else []) for check, name in self._live.data_checks]
        for subject, checks in (("Contract", self._findings.checks), ("Data", data)):
            for check, nodes in checks:
                places = [self._places[node] for node in nodes if node in self._places]
                yield msgspec.to_builtins(check) | {"subject": subject, "nodes": places}

    def _remark(self, remark: Remark) -> Document:
        return remark._asdict() | {
            "node": self._places.get(remark.node),
            "summary": printable(remark.summary),
        }

    def _gaps(self) -> Iterator[tuple[object, ...]]:
        """Yield the unknown hops. Each target is a dataset and one of its columns, or null for any."""
        sources: dict[tuple[Name, Reason, Name | None, Fields], list[int]] = defaultdict(list)
        for gap in self._lineage.index.gaps():
            fields = (None,) if gap.any_column else gap.fields
            sources[gap.job, gap.reason, gap.target, fields].append(self._places[Node("dataset", gap.source)])
        # Outputs with the same sources share an entry, or a job with many of both would fill the page.
        targets: dict[tuple[Name, Reason, tuple[int, ...]], list[_End]] = defaultdict(list)
        for (job, reason, target, fields), places in sources.items():
            targets[job, reason, tuple(places)] += [
                self._end(column_of(target, field)) for field in fields if target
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

    def _node(self, node: Node) -> Document:
        name = node.name
        document = self._details.of(node) | {
            "id": json.dumps([node.kind, name.namespace, name.name]),
            "absent": node in self._findings.absent,
            "events": [],
        }
        if node.kind == "job":
            family = [self._places[Node("job", each)] for each in self._lineage.index.family(name)]
            return document | {"columns": [], "crossings": self._crossings(name), "family": family}
        types, why = self._picture.types(name), self._marks.why.get(name, [])
        columns = [
            (
                each.field and printable(each.field),
                types.get(each.field or "", ""),
                self._findings.private.get(each) or self._marks.columns.get(each, ""),
            )
            for each in self._picture.columns.get(name, ())
        ]
        return document | {
            "columns": columns,
            "rows": self._rows.get(node),
            "why": None if why is None else [self._remarks[each] for each in why],
        }

    def _events(self, nodes: list[Document]) -> list[Document]:
        """List the events that there is room for, and tell each node which of them name it."""
        events: list[Document] = []
        for raw, owner, content in sorted(self._raw.within(self._texts.room)):
            named = (owner, *(Node("dataset", name) for name in raw.datasets))
            for node in self._places.keys() & set(map(self._details.current, named)):
                nodes[self._places[node]]["events"].append(len(events))
            events.append(
                {
                    "type": text(raw.event.get("eventType")) or "STATIC",
                    "time": moment(raw.time_s) if raw.time_s else "",
                    "subject": printable(owner.name.name),
                    "capture": capture_methods({emitter_of(raw.event)}),
                    "repairs": sorted(set(raw.repairs)),
                    "text": content,
                }
            )
        return events
