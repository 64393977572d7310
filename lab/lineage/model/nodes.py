"""This module finds the job, dataset or column that a user means."""

import difflib
from collections import defaultdict
from collections.abc import Iterator
from typing import Literal

import msgspec

from lab.core.errors import InputError
from lab.lineage.model.graph import Column, Name
from lab.lineage.model.index import Index, spellings

Kind = Literal["job", "dataset", "column"]
_CANDIDATES_SHOWN = 12


class Node(msgspec.Struct, frozen=True, omit_defaults=True):
    kind: Kind
    namespace: str
    name: str
    field: str | None = None

    @classmethod
    def of(cls, place: Column) -> "Node":
        """Make the node of a column or, if it has no field, of its dataset."""
        return cls("dataset" if place.field is None else "column", place.namespace, place.name, place.field)

    @classmethod
    def of_job(cls, job: Name) -> "Node":
        return cls("job", job.namespace, job.name)

    @property
    def id(self) -> Name:
        return Name(self.namespace, self.name)

    @property
    def column(self) -> Column:
        return Column(self.namespace, self.name, self.field)

    def label(self, index: Index) -> str:
        return index.job_label(self.id) if self.kind == "job" else column_or_dataset_label(index, self.column)


def column_or_dataset_label(index: Index, column: Column) -> str:
    return index.label(column.dataset) if column.field is None else index.column_label(column)


def find_node(index: Index, text: str, kinds: tuple[Kind, ...] = ("job", "dataset", "column")) -> Node:
    """Try the text as it is, then as `job:NAME` or `dataset:NAME`, then in any letter case."""
    known: dict[str, dict[Node, None]] = defaultdict(dict)
    for spelling, node in _spelled(index, kinds):
        known[spelling][node] = None
    prefix, _, rest = text.partition(":")
    found = (
        list(known.get(text, ()))
        or [node for node in known.get(rest, ()) if node.kind == prefix]
        or list(
            {node: None for spelling in known if spelling.lower() == text.lower() for node in known[spelling]}
        )
    )
    if len(found) == 1:
        return found[0]
    if found:
        raise InputError(f"'{text}' is ambiguous.", _candidates("Name one of these:", found, known, index))
    what = " or ".join(filter(None, (", ".join(kinds[:-1]), kinds[-1])))
    short = [spelling for spelling in known if "::" in text or "::" not in spelling]
    close = sorted((spelling for spelling in short if text.lower() in spelling.lower()), key=len)
    close = close or difflib.get_close_matches(text, short, n=5)
    nearby = list({node: None for spelling in close or short for node in known[spelling]})
    if not close or "." not in text:
        nearby = [node for node in nearby if node.kind != "column"] or nearby
    remedy = _candidates("Did you mean one of these?" if close else "The graph has:", nearby, known, index)
    raise InputError(f"No {what} is called '{text}'.", remedy if nearby else "The graph has none.")


def _spelled(index: Index, kinds: tuple[Kind, ...]) -> Iterator[tuple[str, Node]]:
    # A parent is known from its children's events, even if it sent none itself.
    for job in (*index.jobs, *index.children) if "job" in kinds else ():
        yield from ((spelling, Node.of_job(job)) for spelling in (job.name, str(job)))
    for dataset in index.datasets:
        names = [spelling for name in index.names(dataset) for spelling in spellings(name)]
        yield from ((name, Node("dataset", dataset.namespace, dataset.name)) for name in names)
        for field in index.columns(dataset) if "column" in kinds else ():
            node = Node("column", dataset.namespace, dataset.name, field)
            yield from ((f"{name}{joint}{field}", node) for name in names for joint in (".", "::"))


def _candidates(heading: str, nodes: list[Node], known: dict[str, dict[Node, None]], index: Index) -> str:
    lines = [heading]
    for node in nodes[:_CANDIDATES_SHOWN]:
        full = str(node.id) if node.field is None else f"{node.id}::{node.field}"
        spelling = full if len(known[full]) == 1 else f"{node.kind}:{full}"
        short = node.label(index)
        brief = f", or {short}" if short != full and len(known.get(short, ())) == 1 else ""
        line = f"  {spelling}  ({node.kind}{brief})"
        lines.append(line if line.isprintable() else ascii(line)[1:-1])
    if len(nodes) > _CANDIDATES_SHOWN:
        lines.append(f"  and {len(nodes) - _CANDIDATES_SHOWN:,} more")
    return "\n".join(lines)
