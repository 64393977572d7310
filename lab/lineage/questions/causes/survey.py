"""A survey examines each node of a graph once, so that `lab why` is asked only where it may answer."""

from collections.abc import Iterator, Mapping

from lab.lineage.model.graph import Name
from lab.lineage.model.nodes import Node
from lab.lineage.model.sources import Lineage
from lab.lineage.questions.causes import Diagnosis, Examiner
from lab.lineage.questions.causes.findings import Finding, node_of, rank


class Survey:
    """`findings` are those that `lab why` gives on a dataset itself, and on the jobs that write it."""

    def __init__(self, lineage: Lineage, fresh_within_s: Mapping[Name, float]) -> None:
        self._index = index = lineage.index
        self._examiner = examiner = Examiner(lineage, fresh_within_s)
        self._suspects: set[Node] = set()
        found: list[Finding] = []
        nodes = [node_of("dataset", name) for name in index.datasets]
        nodes += [node_of("job", job) for job, targets in index.targets.items() if targets]
        for node in nodes:
            datasets = index.targets[node.id] if node.kind == "job" else [node.id]
            inquiry = examiner.inquiry(datasets[0], frozenset(datasets))
            # What is old news here is still news to a dataset downstream that has not been written since.
            inquiry.recent_s = 0.0
            if any(examiner.examine(inquiry, node)):
                self._suspects.add(node)
                inquiry.recent_s = min(map(inquiry.news_since_s, datasets))
                found += examiner.examine(inquiry, node)
        self.findings = list(dict.fromkeys(sorted(found, key=lambda each: (rank(each), each.summary))))
        self.affected = self._downstream_of_suspects()

    def diagnoses(self, most_steps: int) -> Iterator[tuple[Name, Diagnosis]]:
        """Diagnose the affected datasets until their walks have taken that many steps.

        All would take quadratic time, so those with a finding come first, then those that no job reads.
        """
        marked, consumers = {each.node.id for each in self.findings}, self._index.consumers
        for name in sorted(self.affected, key=lambda name: (name not in marked, bool(consumers[name]), name)):
            if self._examiner.steps_taken > most_steps:
                return
            yield name, self._examiner.diagnose(node_of("dataset", name), self._suspects)

    def _downstream_of_suspects(self) -> set[Name]:
        """Collect the datasets for which `lab why` may find a cause. For all others it finds none."""
        reached, waiting = set(self._suspects), list(self._suspects)
        while waiting:
            node = waiting.pop()
            if node.kind == "job":
                onward = {node_of("dataset", name) for name in self._index.targets[node.id]}
            else:
                onward = {node_of("job", job) for job in self._index.consumers[node.id]}
            waiting += onward - reached
            reached |= onward
        return {node.id for node in reached if node.kind == "dataset"}
