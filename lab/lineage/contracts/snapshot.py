"""This module writes the contract that a graph meets as it is now."""

import re
from collections import defaultdict
from collections.abc import Container, Iterable

from msgspec.structs import replace

from lab.core.errors import InputError
from lab.lineage.contracts.contract import (
    JOB_PREFIX,
    ColumnRule,
    Contract,
    DatasetRule,
    JobRule,
    PrivacyRule,
    split_column,
)
from lab.lineage.contracts.matching import Matching
from lab.lineage.model.graph import Column, ColumnEdge, Name
from lab.lineage.model.sources import Lineage
from lab.lineage.model.types import same_type


def snapshot(lineage: Lineage, earlier: Contract | None = None, retired: Container[Name] = ()) -> Contract:
    """From an `earlier` contract, keep the short names, the patterns and the rules that no graph can tell.

    `retired` jobs are left out, with the datasets that only they use.
    """
    earlier = earlier or Contract(version=1, exact=True, jobs={})
    return _Snapshot(earlier.view_of(lineage), earlier, retired).contract()


def _unused(choices: Iterable[str], taken: Container[str]) -> str:
    choices = list(choices)
    name = next((each for each in choices if each not in taken), choices[0])
    number = 1
    while name in taken:
        number += 1
        name = f"{choices[0]}_{number}"
    return name


def _word(text: str) -> str:
    return re.sub(r"[^\w-]+", "_", text).strip("_-") or "data"


def _in_order_of(earlier: object, items: Iterable[str]) -> tuple[str, ...]:
    """Sort the items, but leave those that the earlier list had in their order."""
    wanted = set(items)
    kept = [item for item in earlier if item in wanted] if isinstance(earlier, tuple) else []
    return tuple(dict.fromkeys((*kept, *sorted(wanted))))


class _Snapshot:
    def __init__(self, lineage: Lineage, earlier: Contract, retired: Container[Name]) -> None:
        self._retired = retired
        self._lineage = lineage
        self._index = lineage.index
        self._earlier = earlier
        self._matching = Matching(earlier, lineage.index)
        self._shorts: dict[Name, str] = {}

    def contract(self) -> Contract:
        if all(edge.job in self._retired for edge in self._index.graph.edges):
            raise InputError(
                "No job here reads or writes a dataset, so a contract could not fail.",
                "Check that the jobs report their inputs and outputs.",
            )
        datasets = self._datasets()
        private = {
            column: PrivacyRule(
                tuple(short for short in rule.allowed_in if short in datasets),
                tuple(
                    entry
                    for entry in rule.vouched_for
                    if entry.startswith(JOB_PREFIX) or split_column(entry)[0] in datasets
                ),
            )
            for column, rule in self._earlier.private.items()
        }
        return replace(
            self._earlier,
            sql=bool(self._lineage.reported) or any(job.derived for job in self._index.jobs.values()),
            rename=self._lineage.renames,
            datasets=datasets,
            jobs=self._jobs(),
            private=private,
        )

    def _datasets(self) -> dict[str, DatasetRule]:
        index, rules = self._index, {}
        guarded = {split_column(column)[0] for column in self._earlier.private}
        in_private_rules = guarded.union(
            split_column(entry)[0]
            for rule in self._earlier.private.values()
            for entry in (*rule.allowed_in, *rule.vouched_for)
        )
        for short, rule in self._earlier.datasets.items():
            found = self._matching.datasets[short]
            is_retired = found and all(map(self._is_retired, found))
            if is_retired and short not in in_private_rules and not rule.fresh_within:
                continue
            if len({(tuple(index.readers[name]), tuple(index.writers[name])) for name in found}) == 1:
                temporary = rule.temporary or all(index.datasets[name].dropped for name in found)
                rules[short] = replace(rule, fields=self._fields(found, rule.fields), temporary=temporary)
                self._shorts = dict.fromkeys(found, short) | self._shorts
            elif found or short in guarded or rule.fresh_within:
                # A hand-written rule is never dropped in silence: it stays, and fails until someone decides.
                rules[short] = rule
        for name in index.datasets:
            is_used = index.consumers[name] or index.producers[name]
            if name not in self._shorts and is_used and not self._is_retired(name):
                label = index.label(name).rpartition("::")[2]
                scheme = name.namespace.partition(":")[0]
                choices = [label.rstrip("/").rpartition("/")[2], label, f"{scheme}_{label}"]
                if "::" in index.label(name):
                    choices.reverse()
                short = self._shorts[name] = _unused(
                    map(_word, choices), rules.keys() | self._earlier.datasets.keys()
                )
                rules[short] = DatasetRule(
                    name.namespace,
                    name.name,
                    self._fields([name], {}),
                    temporary=bool(index.datasets[name].dropped),
                )
        return rules

    def _is_retired(self, dataset: Name) -> bool:
        users = [*self._index.consumers[dataset], *self._index.producers[dataset]]
        return bool(users) and all(job in self._retired for job in users)

    def _fields(self, datasets: list[Name], earlier: dict[str, str | None]) -> dict[str, str | None]:
        first, *others = (self._index.datasets[name].fields for name in datasets)
        types = {field.name: field.type for field in first if all(field in fields for fields in others)}
        return {
            name: earlier[name]
            if name in earlier and (not earlier[name] or same_type(earlier[name], types[name]))
            else types[name]
            for name in _in_order_of(tuple(earlier), types)
        }

    def _jobs(self) -> dict[str, JobRule]:
        rules, listed = {}, set()
        for key, rule in self._earlier.jobs.items():
            if len(found := self._matching.jobs[key]) == 1 and found[0] not in self._retired:
                rules[key] = self._job(found[0], rule)
                listed.add(found[0])
        for job in self._index.jobs:
            if (
                job not in listed
                and job not in self._retired
                and (self._index.sources[job] or self._index.targets[job])
            ):
                key = _unused([job.name, str(job)], rules)
                state = self._earlier.jobs[key].state if key in self._earlier.jobs else None
                rules[key] = self._job(
                    job, JobRule(job.namespace, None if key == job.name else job.name, state)
                )
        return rules

    def _job(self, job: Name, earlier: JobRule) -> JobRule:
        edges = self._index.column_edges_of[job]
        direct: dict[str, list[ColumnEdge]] = defaultdict(list)
        for edge in edges:
            if edge.direct:
                direct[self._reference(edge.target)].append(edge)
        written = {
            self._reference(Column(name.namespace, name.name, field))
            for name in self._index.targets[job]
            for field in self._index.columns(name)
        }
        lineage = self._index.lineage(job)
        unknown = [self._reference(place) for place in lineage.unknown_places]
        # An empty list of sources would claim more than is known of these.
        written -= {
            self._reference(Column(gap.target.namespace, gap.target.name, field))
            for gap in lineage.gaps()
            for field in gap.fields
            if gap.target and gap.reason != "unnamed_input"
        }
        # A column with no source is listed too, so that one which gains a source fails.
        targets = {
            *direct,
            *(written if edges or lineage.sourceless else written.intersection(earlier.columns)),
        }
        old_rules = earlier.column_rules
        columns = {
            target: self._column(direct[target], old_rules.get(target))
            for target in _in_order_of(tuple(earlier.columns), targets)
        }
        return replace(
            earlier,
            inputs=_in_order_of(earlier.inputs, (self._shorts[name] for name in self._index.inputs[job])),
            outputs=_in_order_of(earlier.outputs, (self._shorts[name] for name in self._index.outputs[job])),
            columns=columns,
            indirect=self._indirect(job, earlier) if edges or earlier.indirect is not None else None,
            unknown=_in_order_of(earlier.unknown, unknown)
            if unknown or earlier.unknown is not None
            else None,
            derived=_in_order_of(earlier.derived, map(self._reference, lineage.derived_places)) or None,
        )

    def _column(self, edges: list[ColumnEdge], earlier: ColumnRule | None) -> tuple[str, ...] | ColumnRule:
        sources = _in_order_of(earlier and earlier.sources, (self._reference(edge.source) for edge in edges))
        masked = {self._reference(edge.source) for edge in edges if edge.masked}
        if masked:
            return ColumnRule(sources, len(masked) == len(sources) or tuple(sorted(masked)))
        return ColumnRule(sources, masked=False) if earlier and earlier.masked is False else sources

    def _indirect(self, job: Name, earlier: JobRule) -> tuple[str, ...] | dict[str, tuple[str, ...]]:
        """Give a plain list, unless it would hide which output or column each input steers."""
        edges = [edge for edge in self._index.column_edges_of[job] if edge.indirect]
        plain = len(self._index.outputs[job]) == 1 and all(edge.target.field is None for edge in edges)
        if isinstance(earlier.indirect, tuple) or not edges or (plain and earlier.indirect is None):
            return _in_order_of(earlier.indirect, (self._reference(edge.source) for edge in edges))
        sources = defaultdict(list)
        for edge in edges:
            sources[self._reference(edge.target)].append(self._reference(edge.source))
        before = earlier.indirect or {}
        return {target: _in_order_of(before.get(target), sources[target]) for target in sorted(sources)}

    def _reference(self, column: Column) -> str:
        short = self._shorts[column.dataset]
        return short if column.field is None else f"{short}.{column.field}"
