"""`lab why` examines a dataset and all that is upstream of it, and ranks what it finds."""

from collections.abc import Mapping

import msgspec

from lab.lineage.model.graph import Name
from lab.lineage.model.nodes import Node
from lab.lineage.model.sources import Lineage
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
    walk = Walk(lineage.index, dataset, downstream=False)
    distances = {dataset: 0}
    for visit in walk.visits:
        distances.setdefault(node_of("job", visit.step.job), visit.depth - 1)
        if visit.step.place:
            distances.setdefault(node_of("dataset", visit.step.place.dataset), visit.depth)
    upstream = frozenset(place.dataset for place in walk.effects)
    inquiry = Inquiry(lineage, dataset.id, upstream)
    jobs, datasets = JobFindings(inquiry), DatasetFindings(inquiry, fresh_within_s or {})
    findings = []
    for node, distance in distances.items():
        found = [*jobs.of(node)] if node.kind == "job" else [*datasets.of(node), *jobs.beside_tests(node.id)]
        for finding in found:
            owners = _owners(lineage, finding.node) or _owners(lineage, node)
            findings.append(msgspec.structs.replace(finding, distance=distance, owners=owners))
    # Of two findings of a kind, the one further upstream explains the other.
    findings.sort(key=lambda each: (rank(each), -each.distance, each.summary, each.time_s, each.evidence))
    # One run's failure can be reached through several jobs and datasets.
    distinct: dict[object, Finding] = {}
    for each in findings:
        distinct.setdefault((each.node, each.run_id) if each.run_id else each, each)
    return Diagnosis(tuple(distinct.values()), frozenset(walk.jobs), upstream)


def _owners(lineage: Lineage, node: Node) -> tuple[str, ...]:
    return lineage.job_owners(node.id) if node.kind == "job" else lineage.dataset_owners(node.id)
