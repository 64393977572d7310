"""This module tells whether a job feeds one that is upstream of it, without a walk for each pair."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property

from lab.lineage.model.graph import Name
from lab.lineage.model.index import Index
from lab.lineage.model.nodes import Node
from lab.lineage.questions.walk import Walk

# A name, and whether it is a job's.
_Vertex = tuple[Name, bool]


class Cycles:
    def __init__(self, index: Index) -> None:
        self._index = index
        self._fed: dict[Name, set[Name]] = {}

    def feeds_back(self, job: Name, upstream: Name) -> bool:
        if job == upstream:
            return True
        if self._components[job, True] != self._components[upstream, True]:
            return False
        if job not in self._fed:
            self._fed[job] = set(Walk(self._index, Node.of_job(job), downstream=True).jobs)
        return upstream in self._fed[job]

    def _after(self, vertex: _Vertex) -> Iterator[_Vertex]:
        name, is_job = vertex
        if is_job:
            yield from ((dataset, False) for dataset in self._index.targets[name])
        yield from (
            (job, True) for job in (self._index.children if is_job else self._index.consumers).get(name, ())
        )

    @cached_property
    def _components(self) -> dict[_Vertex, _Vertex]:
        """Find the strongly connected components as Kosaraju did, without recursion."""
        before: dict[_Vertex, list[_Vertex]] = defaultdict(list)
        finished, seen = [], set()
        for root in [(job, True) for job in {*self._index.targets, *self._index.sources}]:
            stack = [] if root in seen else [(root, self._after(root))]
            seen.add(root)
            while stack:
                vertex, onward = stack[-1]
                if (after := next(onward, None)) is None:
                    finished.append(stack.pop()[0])
                    continue
                before[after].append(vertex)
                if after not in seen:
                    seen.add(after)
                    stack.append((after, self._after(after)))
        components: dict[_Vertex, _Vertex] = {}
        for root in reversed(finished):
            waiting = [root]
            while waiting:
                if (vertex := waiting.pop()) not in components:
                    components[vertex] = root
                    waiting += before[vertex]
        return components
