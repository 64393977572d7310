"""A diff is drawn as the new graph, with what only the old one had laid over it."""

from collections.abc import Sequence

from msgspec.structs import replace

from lab.lineage.model.graph import Column, ColumnEdge, Dataset, Edge, Graph, Job, Name
from lab.lineage.model.index import Index
from lab.lineage.model.spelling import column_key
from lab.lineage.questions.diff import Change
from lab.report.changes import change_evidence, change_summary
from lab.report.page.marks import Marks, Remark
from lab.report.picture import Node

# What the new graph lacks, and the diff does not count as lost, since its job did not finish or run.
_UNSEEN = "not compared"
_OF_WHOLE_NODES = ("run", "job", "dataset")


class Overlay:
    """`graph` uses the new graph's names for all that both have."""

    def __init__(self, old: Index, new: Index, changes: Sequence[Change]) -> None:
        self._old, self._new, self._changes = old, new, changes
        self._heirs = {
            name: next((heir for heir in map(new.main, old.names(name)) if heir in new.datasets), name)
            for name in old.datasets
        }
        self._fields = {
            (name, column_key(field)): field for name in new.datasets for field in new.columns(name)
        }
        self._lost = {
            (each.kind, each.node.id if each.node.kind == "job" else self._column(each.node.column))
            for each in changes
            if each.change == "removed"
        }
        self._unfinished = {each.node.id for each in changes if each.change in ("failed", "skipped")}
        self._unfinished |= {job.id for job in new.jobs.values() if job.state == "FAILED"}
        self._old_edges = dict.fromkeys(
            replace(edge, dataset=self._heir(edge.dataset)) for edge in old.graph.edges
        )
        self._old_flows = {
            (flow.source, flow.target, flow.job): flow
            for edge in old.graph.column_edges
            for flow in [replace(edge, source=self._column(edge.source), target=self._column(edge.target))]
        }
        self._new_flows = {(edge.source, edge.target, edge.job): edge for edge in new.graph.column_edges}
        self.graph = Graph(
            (*new.graph.jobs, *(Job(job.namespace, job.name) for job in old.jobs if job not in new.jobs)),
            self._datasets(),
            tuple(dict.fromkeys((*new.graph.edges, *self._old_edges))),
            tuple((self._old_flows | self._new_flows).values()),
        )

    def marks(self) -> Marks:
        marks = Marks()
        for change in self._changes:
            column = self._column(change.node.column)
            node = (
                Node("job", change.node.id) if change.node.kind == "job" else Node("dataset", column.dataset)
            )
            mark = change.change if change.kind in _OF_WHOLE_NODES else "changed"
            evidence = tuple(change_evidence(change))
            marks.remarks.append(
                Remark(node, mark, change_summary(change), evidence, change.owners, change.change)
            )
            if change.kind == "column":
                marks.columns[column] = change.change
            elif column.field:
                marks.columns.setdefault(column, "changed")
        marked = {each.node for each in marks.remarks}
        unseen = [Node("job", job) for job in self._old.jobs if job not in self._new.jobs]
        unseen += [Node("dataset", name) for name in self._heirs.values() if name not in self._new.datasets]
        marks.remarks += [
            Remark(node, _UNSEEN, f"{node.kind} not compared: {node.name} is only in OLD")
            for node in unseen
            if node not in marked
        ]
        new_edges = set(self._new.graph.edges)
        for edge in self.graph.edges:
            if (edge in new_edges) != (edge in self._old_edges):
                link = (Node("dataset", edge.dataset), Node("job", edge.job))
                marks.links[link if edge.direction == "input" else link[::-1]] = (
                    "added" if edge in new_edges else self._edge_loss(edge)
                )
        for ends, flow in (self._old_flows | self._new_flows).items():
            if ends not in self._old_flows:
                marks.flows[flow] = "added"
            elif ends not in self._new_flows:
                marks.flows[flow] = self._flow_loss(flow)
            elif flow != self._old_flows[ends]:
                marks.flows[flow] = "changed"
        return marks

    def _heir(self, name: Name) -> Name:
        return name if name in self._new.datasets else self._heirs.get(name, name)

    def _column(self, column: Column) -> Column:
        name, field = self._heir(column.dataset), column.field
        if field and field not in self._new.types(name):
            field = self._fields.get((name, column_key(field)), field)
        return Column(name.namespace, name.name, field)

    def _datasets(self) -> tuple[Dataset, ...]:
        datasets = dict(self._new.datasets)
        for before in self._old.graph.datasets:
            name = self._heir(before.id)
            known = datasets.setdefault(name, before)
            kept = {column_key(field.name) for field in known.fields}
            lost = [field for field in before.fields if column_key(field.name) not in kept]
            datasets[name] = replace(known, fields=(*known.fields, *lost))
        return tuple(datasets.values())

    def _edge_loss(self, edge: Edge) -> str:
        subject = edge.job if edge.direction == "input" else _whole(edge.dataset)
        is_compared = edge.job in self._new.jobs or ("job", edge.job) in self._lost
        is_lost = is_compared and edge.job not in self._unfinished and ("edge", subject) in self._lost
        return "removed" if is_lost else _UNSEEN

    def _flow_loss(self, flow: ColumnEdge) -> str:
        reasons = [("column_edge", flow.target), ("job", flow.job)]
        reasons += [("dataset", _whole(end.dataset)) for end in (flow.source, flow.target)]
        return _UNSEEN if self._lost.isdisjoint(reasons) else "removed"


def _whole(dataset: Name) -> Column:
    return Column(dataset.namespace, dataset.name, None)
