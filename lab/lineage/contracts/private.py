"""This module checks a contract's `private` rules against a graph."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from lab.lineage.contracts.contract import JOB_PREFIX, Contract, split_column
from lab.lineage.contracts.matching import Matching, closest, matches
from lab.lineage.model.columns import holds, overlaps
from lab.lineage.model.gaps import REASONS
from lab.lineage.model.graph import DERIVED, Column, Name
from lab.lineage.model.nodes import Node
from lab.lineage.model.sources import Lineage
from lab.lineage.questions.privacy import exposures
from lab.lineage.questions.walk import Visit, Walk
from lab.lineage.wording import listed

_LEAKS_SHOWN = 20
_HOPS_AT_EACH_END = 4


class Scope(NamedTuple):
    """A scope says where a private column's values may be. `allowed` includes the column's own dataset."""

    columns: list[Column]
    allowed: set[Name]
    upstream: set[Name]


def scope_of(contract: Contract, lineage: Lineage, reference: str) -> Scope:
    """Find the scope of the rule for `reference`, which is one of the keys under `private`."""
    index = contract.view_of(lineage).stated_index
    rule = PrivateColumn(contract, Matching(contract, index), reference)
    walks = (Walk(index, Node.of(each), downstream=False) for each in rule.columns)
    return Scope(rule.columns, rule.allowed, {place.dataset for walk in walks for place in walk.places})


class PrivateColumn:
    """This follows one private column's values, and finds the places that the contract forbids."""

    def __init__(self, contract: Contract, matching: Matching, reference: str) -> None:
        self._matching, self._index, self._reference = matching, matching.index, reference
        self._rule = contract.private[reference]
        self._short, self._field = split_column(reference)
        self.columns = matching.columns(reference)
        self.allowed = {
            name for short in (self._short, *self._rule.allowed_in) for name in matching.datasets[short]
        }
        self._vouched = {
            entry: [] if entry.startswith(JOB_PREFIX) else matching.columns(entry)
            for entry in self._rule.vouched_for
        }
        self._trusted: set[str] = set()
        self.reached = [
            (column, visit)
            for column in self.columns
            if self._exists(column)
            for visit in exposures(self._index, column, self._is_vouched)
        ]
        self.leaks = [
            (column, visit)
            for column, visit in self.reached
            if not (visit.step.place and visit.step.place.dataset in self.allowed)
        ]

    def problems(self) -> Iterator[str]:
        """Yield the lines of the failure. There are none if the rule holds."""
        if not self.columns:
            yield f"missing column: {self._reference}, as its dataset is missing"
        for column in self.columns:
            if not self._exists(column):
                known = self._index.columns(column.dataset)
                yield f"missing column: {self._reference}{closest(self._field, known)}"
        # A certain leak has a line for each column, and an unknown hop one for each dataset or job.
        groups: dict[tuple[Column, Column | Name], list[Visit]] = defaultdict(list)
        for column, visit in sorted(self.leaks, key=lambda leak: leak[1].effect == "unknown"):
            place = visit.step.place
            end = visit.step.job if place is None else place.dataset if visit.effect == "unknown" else place
            groups[column, end].append(visit)
        for (column, _), visits in list(groups.items())[:_LEAKS_SHOWN]:
            yield from self._leak(column, visits)
        if len(groups) > _LEAKS_SHOWN:
            yield f"and {len(groups) - _LEAKS_SHOWN:,} more"

    def summary(self) -> str:
        """Say what a rule that holds has shown."""
        places = (visit.step.place for _, visit in self.reached)
        elsewhere = sorted({self._matching.label(each.dataset) for each in places if each} - {self._short})
        where = f"reach only {listed(elsewhere)}" if elsewhere else f"stay in {self._short}"
        trusted = f"; vouched for, not checked: {listed(sorted(self._trusted))}" if self._trusted else ""
        return f"unmasked values {where}{trusted}"

    def _exists(self, column: Column) -> bool:
        known = self._index.columns(column.dataset)
        return not known or any(overlaps(column.field, each) for each in known)

    def _is_vouched(self, job: Name, end: Column | None) -> bool:
        for entry, columns in self._vouched.items():
            pattern = entry.removeprefix(JOB_PREFIX)
            names_job = pattern != entry and (matches(pattern, job.name) or matches(pattern, str(job)))
            if names_job or (end and any(_covers(column, end) for column in columns)):
                self._trusted.add(entry)
                return True
        return False

    def _leak(self, private: Column, visits: list[Visit]) -> Iterator[str]:
        path, place = visits[0].path(), visits[0].step.place
        route = self._matching.column_label(private) + self._hops(path)
        if place and visits[0].effect == "direct":
            yield f"unmasked values reach {self._matching.label(place.dataset)}: {route}"
            return
        if place:
            yield f"unknown whether values reach {self._matching.label(place.dataset)}: {route}"
        else:
            yield f"unknown where values go from {self._index.job_label(visits[0].step.job)}: {route}"
        hops = [next(each.step for each in reversed(visit.path()) if each.step.gaps) for visit in visits]
        entries = dict.fromkeys(self._voucher(hop.job, hop.place) for hop in hops)
        ways = [f"list {listed(entries)} under vouched_for if the values do not go there"]
        if place:
            is_listed = place.dataset in self._matching.short_names
            keys = "allowed_in" if is_listed else "datasets and allowed_in"
            ways.insert(0, f"add {self._matching.label(place.dataset)} to {keys}")
        yield f"  Have the job report this, or {', or '.join(ways)}."

    def _hops(self, path: list[Visit]) -> str:
        """Of a long path, show both ends and the last unknown hop, which is the one to mend."""
        unknown = [visit for visit in path if visit.step.gaps][-1:]
        shown = {*path[:_HOPS_AT_EACH_END], *unknown, *path[-_HOPS_AT_EACH_END:]}
        parts: list[str] = []
        for is_shown, group in groupby(path, shown.__contains__):
            *earlier, last = group
            if is_shown or not earlier:
                parts += map(self._hop, (*earlier, last))
            else:
                parts.append(f" -> ({len(earlier) + 1:,} jobs) -> {self._end(last)}")
        return "".join(parts)

    def _end(self, visit: Visit) -> str:
        return self._matching.column_label(visit.step.place) if visit.step.place else "?"

    def _hop(self, visit: Visit) -> str:
        step = visit.step
        why = "".join(f", unknown: {REASONS[gap.reason]}" for gap in step.gaps)
        why += f", {DERIVED}" if any(edge.derived for edge in step.edges) else ""
        return f" -> [{self._index.job_label(step.job)}{why}] -> {self._end(visit)}"

    def _voucher(self, job: Name, end: Column | None) -> str:
        """Name the entry of `vouched_for` that would close this unknown hop."""
        if end and (short := self._matching.short_names.get(end.dataset)):
            return f"{short}.{end.field}" if end.field else short
        return f"{JOB_PREFIX}{self._index.job_label(job)}"


def _covers(vouched: Column, end: Column) -> bool:
    """A dataset covers its columns, and a struct its members."""
    if vouched.dataset != end.dataset or vouched.field is None:
        return vouched.dataset == end.dataset
    return end.field is not None and holds(vouched.field, end.field)
