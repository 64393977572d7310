"""This module matches the tables in a job's SQL with the graph's datasets, and gives them their columns."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from lab.lineage.model.columns import enclosing
from lab.lineage.model.gaps import columns_to_explain
from lab.lineage.model.graph import Column, Name
from lab.lineage.model.index import Index
from lab.lineage.model.renames import Rename, renamed
from lab.lineage.model.spelling import unquoted
from lab.lineage.witness.evidence import Evidence
from lab.lineage.witness.scope import Parts, ends_alike, folded
from lab.lineage.witness.values import Origin, Relation, Value

_DEEPEST_MEMBER = 8


class Tables:
    def __init__(self, index: Index, evidence: Evidence, renames: Sequence[Rename]) -> None:
        self._index, self._evidence, self._renames = index, evidence, renames
        self._relations: dict[Name, Relation] = {}
        self._partial: set[Name] = set()
        self._by_last_part: dict[str, list[tuple[Name, Parts]]] = defaultdict(list)
        for dataset in index.datasets:
            for name in index.names(dataset):
                parts = folded(tuple(unquoted(name.name).split(".")))
                # The end of a path, such as `.csv`, is no table's name.
                if "/" not in name.name:
                    self._by_last_part[parts[-1]].append((dataset, parts))

    def find(self, written: Parts, among: Iterable[Name]) -> tuple[Name | None, bool]:
        """Return the one dataset that the name can mean, and whether it is that dataset's whole name."""
        parts = folded(tuple(renamed(Name("", ".".join(written)), self._renames).name.split(".")))
        known = set(among)
        found = [
            each for each in self._by_last_part[parts[-1]] if each[0] in known and ends_alike(each[1], parts)
        ]
        exact = {dataset for dataset, name in found if name == parts}
        datasets = exact if exact and len(parts) > 1 else {dataset for dataset, _ in found}
        return (min(datasets), bool(exact)) if len(datasets) == 1 else (None, False)

    def find_unlisted(self, written: Parts, job: Name) -> Name | None:
        """Find a table that the job does not list, as dbt does not list a seed, by its whole name."""
        stores = {name.namespace for name in self._index.targets[job]}
        namesakes = self._by_last_part[written[-1].casefold()]
        found, is_exact = self.find(written, (each for each, _ in namesakes if each.namespace in stores))
        return found if is_exact else None

    def note_partial(self, dataset: Name) -> bool:
        """Note that the dataset has columns which its schema lacks, and tell whether that is news."""
        is_news = not self.relation(dataset).unlisted
        self._partial.add(dataset)
        del self._relations[dataset]
        return is_news

    def relation(self, dataset: Name) -> Relation:
        if dataset not in self._relations:
            schema, order = self._index.types(dataset), self._evidence.order(dataset)
            listed = _columns(dataset, order or list(schema), "", ordered=bool(order))
            # A schema that lacks a column which an edge names may lack others, as dbt's documented ones do.
            named = columns_to_explain(self._index.columns(dataset), schema)
            lacks = any(schema.keys().isdisjoint(enclosing(each)) for each in named if each != "*")
            is_whole = schema and not lacks and dataset not in self._partial
            rest = () if is_whole else (Column(dataset.namespace, dataset.name, None),)
            self._relations[dataset] = Relation(listed.columns, listed.ordered, rest)
        return self._relations[dataset]


def _columns(dataset: Name, fields: Sequence[str], prefix: str, *, ordered: bool) -> Relation:
    """Nest the fields that begin with `prefix`. A dotted name is a member only if its struct is listed."""
    listed = set(fields)
    members: dict[str, list[str]] = {}
    for field in fields:
        first = prefix + field.removeprefix(prefix).partition(".")[0]
        if first in listed and first != field:
            members.setdefault(first, []).append(field)
        else:
            members.setdefault(field, [])
    columns = []
    for field, inside in members.items():
        # Spark adds its metadata columns to the schema of a table that a MERGE reads. No `*` includes them.
        if columns_to_explain([field], ()):
            is_struct = inside and field.count(".") < _DEEPEST_MEMBER
            nested = _columns(dataset, inside, f"{field}.", ordered=ordered) if is_struct else None
            origin = Origin(Column(dataset.namespace, dataset.name, field))
            columns.append((field.removeprefix(prefix), Value(frozenset({origin}), members=nested)))
    return Relation(tuple(columns), ordered)
