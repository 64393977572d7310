"""This module finds the nodes of a graph that a contract's names stand for."""

import difflib
from collections import defaultdict
from collections.abc import Iterable

from lab.lineage.contracts.contract import Contract, span_seconds, split_column
from lab.lineage.model.graph import Column, Name
from lab.lineage.model.index import Index
from lab.lineage.model.spelling import column_key
from lab.lineage.wording import listed


def matches(pattern: str, text: str) -> bool:
    """`*` stands for any run of characters, and nothing else is special."""
    if "*" not in pattern:
        return pattern == text
    first, *middle, last = pattern.split("*")
    if not text.startswith(first):
        return False
    position = len(first)
    for part in middle:
        position = text.find(part, position)
        if position < 0:
            return False
        position += len(part)
    return text[position:].endswith(last)


def closest(wanted: str, names: Iterable[str]) -> str:
    """Suggest similar names, as the end of a message about one that was not found."""
    close = difflib.get_close_matches(wanted, list(names), n=3)
    return f"; the closest: {listed(close)}" if close else ""


class _Names:
    def __init__(self, names: Iterable[Name]) -> None:
        self._by_name: dict[str, list[Name]] = defaultdict(list)
        for name in names:
            self._by_name[name.name].append(name)

    def matching(self, pattern: Name) -> list[Name]:
        same = self._by_name.get(pattern.name, [])
        # A path may really hold a star, and then it names itself alone.
        if pattern in same:
            return [pattern]
        if "*" in pattern.name:
            same = [
                each for name, all_ in self._by_name.items() if matches(pattern.name, name) for each in all_
            ]
        return [each for each in same if matches(pattern.namespace, each.namespace)]


class Matching:
    def __init__(self, contract: Contract, index: Index) -> None:
        self.index = index
        self._spellings: dict[Name, dict[str, str]] = {}
        job_names = _Names(index.jobs)
        self.jobs = {
            key: job_names.matching(Name(rule.namespace, rule.name or key))
            for key, rule in contract.jobs.items()
        }
        self.listed_jobs = {job for jobs in self.jobs.values() for job in jobs}
        dataset_names = _Names(name for dataset in index.datasets for name in index.names(dataset))
        self.datasets: dict[str, list[Name]] = {}
        for short, rule in contract.datasets.items():
            found = sorted(set(map(index.main, dataset_names.matching(Name(rule.namespace, rule.name)))))
            # A pattern may also catch other teams' datasets, which the contract's jobs never touch.
            ours = [dataset for dataset in found if self.listed_jobs.intersection(index.users(dataset))]
            self.datasets[short] = ours or found
        self.short_names = {name: short for short, names in reversed(self.datasets.items()) for name in names}

        self.fresh_within_s = {
            name: span_seconds(rule.fresh_within) or 0
            for short, rule in contract.datasets.items()
            if rule.fresh_within
            for name in self.datasets[short]
        }

    def columns(self, reference: str) -> list[Column]:
        short, field = split_column(reference)
        return [
            Column(name.namespace, name.name, self.spelling(name, field) if field else None)
            for name in self.datasets[short]
        ]

    def spelling(self, dataset: Name, field: str) -> str:
        """Find the graph's name for a column that the contract may write with other quotes or case."""
        if dataset not in self._spellings:
            names = self.index.columns(dataset)
            self._spellings[dataset] = {column_key(each): each for each in names} | {
                each: each for each in names
            }
        known = self._spellings[dataset]
        return known.get(field) or known.get(column_key(field), field)

    def label(self, dataset: Name) -> str:
        short = self.short_names.get(dataset)
        return short if short and len(self.datasets[short]) == 1 else str(dataset)

    def column_label(self, column: Column) -> str:
        label = self.label(column.dataset)
        return label if column.field is None else f"{label}{'::' if '::' in label else '.'}{column.field}"
