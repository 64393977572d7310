"""A graph arranged for look-ups, with a short name for every node."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cached_property

from lab.lineage.model.graph import Column, ColumnEdge, Dataset, Graph, Name


class Index:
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

    def main(self, name: Name) -> Name:
        return self._main.get(name, name)

    def names(self, dataset: Name) -> tuple[Name, ...]:
        return (dataset, *self._dataset(dataset).aliases)

    def has_datasets(self, job: Name) -> bool:
        return bool(self.inputs[job] or self.outputs[job])

    def users(self, dataset: Name) -> list[Name]:
        return sorted({*self.writers[dataset], *self.readers[dataset]})

    def columns(self, dataset: Name) -> list[str]:
        """Those of its schema, and any others that column edges name."""
        names = {field.name for field in self._dataset(dataset).fields}
        names.update(edge.source.field or "" for edge in self.column_edges_from[dataset])
        names.update(edge.target.field or "" for edge in self.column_edges_into[dataset])
        return sorted(names - {""})

    def is_opaque(self, source: Name, job: Name, target: Name) -> bool:
        """Whether the job's column lineage is silent on its use of `source`, or on how it fills `target`."""
        edges = self.column_edges_of[job]
        explains_target = any(edge.target.dataset == target and edge.target.field for edge in edges)
        return not (explains_target and any(edge.source.dataset == source for edge in edges))

    def job_label(self, job: Name) -> str:
        return job.name if self._job_name_counts[job.name] <= 1 else str(job)

    def label(self, dataset: Name) -> str:
        """Its shortest unique spelling: a table's name comes before its location."""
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


def spellings(name: Name) -> tuple[str, str, str]:
    """`orders`, `kafka::orders` and `kafka://kafka:9092::orders`."""
    return name.name, f"{name.namespace.partition(':')[0]}::{name.name}", str(name)


def _is_path(name: Name) -> bool:
    return "/" in name.name
