"""This module ties what a contract says about a graph to the nodes, edges and columns that a page marks."""

from dataclasses import dataclass, field

from lab.core.checks import Check
from lab.lineage.contracts.contract import Contract, JobRule
from lab.lineage.contracts.matching import Matching
from lab.lineage.contracts.private import PrivateColumn
from lab.lineage.contracts.verification import assess
from lab.lineage.model.columns import overlaps
from lab.lineage.model.graph import Column, Name
from lab.lineage.model.index import Index
from lab.lineage.model.sources import Lineage
from lab.report.picture import Node

# The gravest comes first. A question mark means that the path has an unknown hop.
_TAGS = ("leak", "leak?", "private", "private?")


@dataclass
class Findings:
    """`absent` nodes are those that the contract lists and the graph lacks."""

    checks: list[tuple[Check, list[Node]]] = field(default_factory=list)
    absent: dict[Node, None] = field(default_factory=dict)
    links: dict[tuple[Node, ...], str] = field(default_factory=dict)  # "missing" or "extra"
    private: dict[Column, str] = field(default_factory=dict)  # one of _TAGS

    @classmethod
    def of(cls, contract: Contract, lineage: Lineage) -> "Findings":
        findings, matching = cls(), Matching(contract, lineage.index)
        datasets = {
            short: findings._or_absent(
                [Node("dataset", name) for name in matching.datasets[short]],
                Node("dataset", Name(rule.namespace, rule.name)),
            )
            for short, rule in contract.datasets.items()
        }
        subjects = {f"lineage.dataset.{short}": nodes for short, nodes in datasets.items()}
        for key, job in contract.jobs.items():
            found = [Node("job", name) for name in matching.jobs[key]]
            nodes = findings._or_absent(found, Node("job", Name(job.namespace, job.name or key)))
            subjects[f"lineage.job.{key}"] = nodes
            if len(nodes) == 1:
                findings._compare_links(nodes[0], job, datasets, lineage)
        for check, jobs, names in (
            (each.check, each.jobs, each.datasets) for each in assess(contract, lineage)
        ):
            nodes = [Node("job", name) for name in jobs] + [Node("dataset", name) for name in names]
            findings.checks.append((check, nodes or subjects.get(check.name, [])))
        for reference in contract.private:
            stated = lineage.stated_index
            findings._mark_private(PrivateColumn(contract, Matching(contract, stated), reference), stated)
        return findings

    def _or_absent(self, found: list[Node], wanted: Node) -> list[Node]:
        if not found:
            self.absent[wanted] = None
        return found or [wanted]

    def _compare_links(
        self, job: Node, rule: JobRule, datasets: dict[str, list[Node]], lineage: Lineage
    ) -> None:
        for shorts, names, step in (
            (rule.inputs, lineage.index.inputs, 1),
            (rule.outputs, lineage.index.outputs, -1),
        ):
            expected = {node for short in shorts for node in datasets[short]}
            actual = {Node("dataset", name) for name in names[job.name]}
            for dataset in sorted(expected ^ actual):
                self.links[(dataset, job)[::step]] = "missing" if dataset in expected else "extra"

    def _mark_private(self, rule: PrivateColumn, index: Index) -> None:
        for private in rule.columns:
            for name in index.columns(private.dataset):
                if overlaps(name, private.field):
                    self._mark(Column(private.namespace, private.name, name), "private")
        for _, visit in rule.reached:
            if (column := visit.step.place) and column.field is not None:
                tag = "private" if column.dataset in rule.allowed else "leak"
                self._mark(column, f"{tag}?" if visit.effect == "unknown" else tag)

    def _mark(self, column: Column, tag: str) -> None:
        self.private[column] = min(tag, self.private.get(column, tag), key=_TAGS.index)
