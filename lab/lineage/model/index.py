"""An index arranges a graph for look-ups, and gives every node a short name."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cached_property

from lab.lineage.model.gaps import Gap, JobLineage
from lab.lineage.model.graph import Column, ColumnEdge, Dataset, Graph, Name


class Index:
    """`inputs`, `outputs`, `readers` and `writers` are the graph's edges, as the events state them.

    `sources`, `targets`, `consumers` and `producers` add what only column edges, renames and views name.
    """

    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.jobs = {job.id: job for job in graph.jobs}
        self.datasets = {dataset.id: dataset for dataset in graph.datasets}
        self._main = {alias: dataset.id for dataset in graph.datasets for alias in dataset.aliases}
        self.inputs: dict[Name, list[Name]] = defaultdict(list)
        self.outputs: dict[Name, list[Name]] = defaultdict(list)
        self.readers: dict[Name, list[Name]] = defaultdict(list)
        self.writers: dict[Name, list[Name]] = defaultdict(list)
        for edge in graph.edges:
            reads = edge.direction == "input"
            (self.inputs if reads else self.outputs)[edge.job].append(edge.dataset)
            (self.readers if reads else self.writers)[edge.dataset].append(edge.job)
        self.column_edges_of: dict[Name, list[ColumnEdge]] = defaultdict(list)
        self.column_edges_from: dict[Name, list[ColumnEdge]] = defaultdict(list)
        self.column_edges_into: dict[Name, list[ColumnEdge]] = defaultdict(list)
        for link in graph.column_edges:
            self.column_edges_of[link.job].append(link)
            self.column_edges_from[link.source.dataset].append(link)
            self.column_edges_into[link.target.dataset].append(link)
        reads_from = {(edge.job, edge.dataset) for edge in graph.edges if edge.direction == "input"}
        writes_to = {(edge.job, edge.dataset) for edge in graph.edges if edge.direction == "output"}
        self.children: dict[Name, list[Name]] = defaultdict(list)
        for job in graph.jobs:
            for parent in job.parents or ():
                self.children[parent].append(job.id)
            reads_from.update((job.id, source) for flow in job.flows or () for source in flow.sources)
            reads_from.update((job.id, source) for source in (job.derived.reads if job.derived else ()))
            writes_to.update((job.id, flow.target) for flow in job.flows or ())
        for name, links in self.column_edges_of.items():
            reads_from.update((name, link.source.dataset) for link in links)
            writes_to.update((name, link.target.dataset) for link in links)
        self.sources, self.consumers = _both_ways(reads_from)
        self.targets, self.producers = _both_ways(writes_to)
        self._lineages: dict[Name, JobLineage] = {}
        self._types: dict[Name, dict[str, str | None]] = {}

    def main(self, name: Name) -> Name:
        return self._main.get(name, name)

    def names(self, dataset: Name) -> tuple[Name, ...]:
        return (dataset, *self._dataset(dataset).aliases)

    def has_datasets(self, job: Name) -> bool:
        return bool(self.inputs[job] or self.outputs[job])

    def users(self, dataset: Name) -> list[Name]:
        return sorted({*self.writers[dataset], *self.readers[dataset]})

    def columns(self, dataset: Name) -> list[str]:
        """List the columns of the dataset's schema, and any others that column edges name."""
        names = {field.name for field in self._dataset(dataset).fields}
        names.update(edge.source.field or "" for edge in self.column_edges_from[dataset])
        names.update(edge.target.field or "" for edge in self.column_edges_into[dataset])
        return sorted(names - {""})

    def types(self, dataset: Name) -> dict[str, str | None]:
        if dataset not in self._types:
            self._types[dataset] = {field.name: field.type for field in self._dataset(dataset).fields}
        return self._types[dataset]

    def type_of(self, column: Column) -> str | None:
        return self.types(column.dataset).get(column.field or "")

    def lineage(self, job: Name) -> JobLineage:
        if job not in self._lineages:
            self._lineages[job] = JobLineage(self, job)
        return self._lineages[job]

    def gaps(self) -> list[Gap]:
        """List every unknown hop of the graph."""
        return [gap for job in self.jobs for gap in self.lineage(job).gaps()]

    def family(self, job: Name) -> list[Name]:
        """List the job, its children, and theirs."""
        family, seen = [job], {job}
        for member in family:
            family += [child for child in self.children.get(member, ()) if child not in seen]
            seen.update(self.children.get(member, ()))
        return family

    def job_label(self, job: Name) -> str:
        return job.name if self._job_name_counts[job.name] <= 1 else str(job)

    def label(self, dataset: Name) -> str:
        """Give the dataset's shortest unique spelling. A table's name comes before its location."""
        return self._labels.get(dataset) or str(dataset)

    def column_label(self, column: Column) -> str:
        label = self.label(column.dataset)
        if column.field is None:
            return f"{label} (all rows)"
        return f"{label}.{column.field}"

    def labels(self, datasets: Iterable[Name]) -> list[str]:
        return sorted(map(self.label, datasets))

    def _dataset(self, name: Name) -> Dataset:
        return self.datasets.get(name) or Dataset(name.namespace, name.name)

    @cached_property
    def _job_name_counts(self) -> Counter[str]:
        return Counter(job.name for job in self.jobs)

    @cached_property
    def _labels(self) -> dict[Name, str]:
        choices = {
            dataset: dict.fromkeys(
                spelling
                for same_length in zip(
                    *map(spellings, sorted(self.names(dataset), key=_is_path)), strict=True
                )
                for spelling in same_length
            )
            for dataset in self.datasets
        }
        counts = Counter(spelling for each in choices.values() for spelling in each)
        return {
            dataset: next((spelling for spelling in each if counts[spelling] == 1), "")
            for dataset, each in choices.items()
        }


def _both_ways(pairs: set[tuple[Name, Name]]) -> tuple[dict[Name, list[Name]], dict[Name, list[Name]]]:
    datasets, jobs = defaultdict(list), defaultdict(list)
    for job, dataset in sorted(pairs):
        datasets[job].append(dataset)
        jobs[dataset].append(job)
    return datasets, jobs


def spellings(name: Name) -> tuple[str, str, str]:
    """Spell a name in three ways: `orders`, `kafka::orders` and `kafka://kafka:9092::orders`."""
    return name.name, f"{name.namespace.partition(':')[0]}::{name.name}", str(name)


def _is_path(name: Name) -> bool:
    return "/" in name.name
