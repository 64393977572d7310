"""`lab why` examines a dataset and all that is upstream of it, and ranks what it finds."""

from collections.abc import Container, Iterator, Mapping
from itertools import chain

import msgspec
from msgspec.structs import replace

from lab.lineage.model.graph import Name
from lab.lineage.model.nodes import Node
from lab.lineage.model.sources import Lineage
from lab.lineage.questions.causes.cycles import Cycles
from lab.lineage.questions.causes.datasets import DatasetFindings
from lab.lineage.questions.causes.findings import Finding, Inquiry, node_of, rank
from lab.lineage.questions.causes.jobs import JobFindings
from lab.lineage.questions.walk import Walk


class Diagnosis(msgspec.Struct, frozen=True):
    findings: tuple[Finding, ...]
    jobs: frozenset[Name]
    datasets: frozenset[Name]


def diagnose(
    lineage: Lineage, dataset: Node, fresh_within_s: Mapping[Name, float] | None = None
) -> Diagnosis:
    return Examiner(lineage, fresh_within_s or {}).diagnose(dataset)


class Examiner:
    """An examiner keeps what the inquiries into one graph's datasets share."""

    def __init__(self, lineage: Lineage, fresh_within_s: Mapping[Name, float]) -> None:
        self._lineage, self._fresh_within_s = lineage, fresh_within_s
        self._cycles = Cycles(lineage.index)
        self.steps_taken = 0

    def inquiry(self, asked: Name, datasets: frozenset[Name]) -> Inquiry:
        return Inquiry(self._lineage, asked, datasets, self._cycles)

    def examine(self, inquiry: Inquiry, node: Node) -> Iterator[Finding]:
        jobs, datasets = JobFindings(inquiry), DatasetFindings(inquiry, self._fresh_within_s)
        found = jobs.of(node) if node.kind == "job" else chain(datasets.of(node), jobs.beside_tests(node.id))
        for finding in found:
            yield replace(finding, owners=self._owners(finding.node) or self._owners(node))

    def diagnose(self, dataset: Node, suspects: Container[Node] | None = None) -> Diagnosis:
        """With `suspects`, all other nodes are known to have no finding."""
        walk = Walk(self._lineage.index, dataset, downstream=False)
        self.steps_taken += len(walk.visits)
        distances = {dataset: 0}
        for visit in walk.visits:
            distances.setdefault(node_of("job", visit.step.job), visit.depth - 1)
            if visit.step.place:
                distances.setdefault(node_of("dataset", visit.step.place.dataset), visit.depth)
        upstream = frozenset(place.dataset for place in walk.effects)
        inquiry = self.inquiry(dataset.id, upstream)
        findings = [
            replace(finding, distance=distance)
            for node, distance in distances.items()
            if suspects is None or node in suspects
            for finding in self.examine(inquiry, node)
        ]
        # Of two findings of a kind, the one further upstream explains the other.
        findings.sort(key=lambda each: (rank(each), -each.distance, each.summary, each.time_s, each.evidence))
        # One run's failure can be reached through several jobs and datasets.
        distinct: dict[object, Finding] = {}
        for each in findings:
            distinct.setdefault((each.node, each.run_id) if each.run_id else each, each)
        return Diagnosis(tuple(distinct.values()), frozenset(walk.jobs), upstream)

    def _owners(self, node: Node) -> tuple[str, ...]:
        return (self._lineage.job_owners if node.kind == "job" else self._lineage.dataset_owners)(node.id)
