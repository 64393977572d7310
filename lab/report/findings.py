"""What a contract says about a graph, tied to the nodes, edges and columns that a page can mark."""

from dataclasses import dataclass, field

from lab.core.checks import Check
from lab.lineage.contracts.contract import Contract, JobRule, split_column
from lab.lineage.contracts.matching import Matching
from lab.lineage.contracts.verification import assess
from lab.lineage.model.graph import Column, Name
from lab.lineage.model.sources import Lineage
from lab.lineage.questions.privacy import exposures, overlaps
from lab.report.picture import Node


@dataclass
class Findings:
    """`absent` nodes are those that the contract lists and the graph lacks."""

    checks: list[tuple[Check, list[Node]]] = field(default_factory=list)
    absent: dict[Node, None] = field(default_factory=dict)
    links: dict[tuple[Node, ...], str] = field(default_factory=dict)  # "missing" or "extra"
    private: dict[Column, str] = field(default_factory=dict)  # "private" or "leak"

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
        for reference, privacy in contract.private.items():
            findings._mark_private(reference, privacy.allowed_in, matching)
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

    def _mark_private(self, reference: str, allowed_in: tuple[str, ...], matching: Matching) -> None:
        shorts = (split_column(reference)[0], *allowed_in)
        allowed = {name for short in shorts for name in matching.datasets[short]}
        for private in matching.columns(reference):
            own = [
                Column(private.namespace, private.name, name)
                for name in matching.index.columns(private.dataset)
                if overlaps(name, private.field)
            ]
            for column in (*own, *exposures(matching.index, private)):
                if column.field is not None and self.private.get(column) != "leak":
                    self.private[column] = "private" if column.dataset in allowed else "leak"
