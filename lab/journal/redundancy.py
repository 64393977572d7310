"""Find the events that the present needs. The rest only say what a later event or run has said again."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from datetime import datetime
from operator import attrgetter
from typing import NamedTuple, TypeVar

import msgspec

from lab.journal.documents import (
    SIDES,
    Document,
    is_deleted,
    name_of,
    object_at,
    objects_at,
    parent_facet,
    run_id_of,
    text_at,
    time_of,
    type_of,
)
from lab.journal.memory import Memory, SeenRun
from lab.lineage.model.graph import Name

# These shape the graph. Of any other facet, such as a row count, only the newest value is needed.
_STRUCTURAL = {
    "schema",
    "columnLineage",
    "lineage",
    "symlinks",
    "lifecycleStateChange",
    "datasetType",
    "dataSource",
    "jobType",
}
# A backend may treat the first few events of a run differently.
_OPENING_EVENTS = 6


class Statement(NamedTuple):
    """Events with one `digest` differ only in their run, time, SQL and measurements."""

    sequence: int
    time: datetime
    subject: Name
    run_id: str
    digest: bytes
    sql: str | None


class _Group(NamedTuple):
    """Holds the needed events of a run, or of a job's runs under one parent run."""

    runs: list[SeenRun]
    statements: list[Statement]


T = TypeVar("T")


def statement_of(sequence: int, received: Document, repaired: Document) -> Statement:
    datasets = [objects_at(received, side) for side in (*SIDES, "dataset")]
    outline = [
        type_of(received),
        received.get("producer"),
        sorted(object_at(received, "run", "facets")),
        name_of(object_at(parent_facet(received), "job")),
        [list(map(_outline, nodes)) for nodes in ([object_at(received, "job")], *datasets)],
    ]
    return Statement(
        sequence,
        time_of(received),
        name_of(repaired.get("job") or repaired["dataset"]),
        run_id_of(repaired),
        hashlib.sha256(msgspec.json.encode(outline, order="sorted")).digest(),
        text_at(received, "job", "facets", "sql", "query"),
    )


def _outline(node: Document) -> list[object]:
    facets = [
        {
            key: facet if key in _STRUCTURAL else (bool(facet), is_deleted(facet))
            for key, facet in object_at(node, holder).items()
        }
        for holder in ("facets", "inputFacets", "outputFacets")
    ]
    return [node.get("namespace"), node.get("name"), facets]


def needed(statements: list[Statement], memory: Memory, recent_after: int) -> set[int]:
    """Return the sequence numbers to keep. Runs that are open, or were heard from recently, stay."""
    static = [each for each in statements if not each.run_id]
    kept = [each for same in _grouped(static, attrgetter("digest", "sql")) for each in _newest(same)]
    runs = [
        _Group([memory.runs[own[0].subject, own[0].run_id]], _without_heartbeats(own))
        for own in _grouped((each for each in statements if each.run_id), attrgetter("subject", "run_id"))
    ]
    by_id = {same[0].runs[0].id.lower(): same for same in _grouped(runs, lambda run: run.runs[0].id.lower())}

    def may_go_on(group: _Group) -> bool:
        return not all(run.ended for run in group.runs) or any(
            each.sequence > recent_after for each in group.statements
        )

    def parents(group: _Group) -> list[_Group]:
        return by_id.get((group.runs[0].parent_id or "").lower(), [])

    executions = []
    for siblings in _grouped(runs, lambda run: (run.runs[0].job, run.runs[0].execution)):
        chosen = [run for run in siblings if may_go_on(run)]
        for same in _grouped(siblings, lambda run: _shape(run, attrgetter("digest", "sql"))):
            # It takes two runs in a row to show that they are the micro-batches of a stream.
            chosen += [min(same, key=_start), *sorted(same, key=_start)[-2:], *_latest(same)]
        chosen = list({id(run): run for run in chosen}.values())
        executions.append(
            _Group([run.runs[0] for run in chosen], [each for run in chosen for each in run.statements])
        )
    waiting = [
        each
        for each in executions
        if may_go_on(each) or not all(parent.runs[0].ended for parent in parents(each))
    ]
    for same in _grouped(executions, lambda each: _shape(each, attrgetter("digest"))):
        waiting += _latest(same)
    seen = set()
    while waiting:
        if id(group := waiting.pop()) not in seen:
            seen.add(id(group))
            kept += group.statements
            waiting += parents(group)
    return {each.sequence for each in kept}


def _grouped(items: Iterable[T], key: Callable[[T], Hashable]) -> Iterable[list[T]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return groups.values()


def _newest(same: list[Statement]) -> set[Statement]:
    """The fold goes by an event's time, and a backend by its arrival."""
    return {same[-1], max(same, key=attrgetter("time", "sequence"))}


def _without_heartbeats(own: list[Statement]) -> list[Statement]:
    kept = set(own[:_OPENING_EVENTS])
    for same in _grouped(own, attrgetter("digest", "sql")):
        kept |= {same[0], min(same, key=attrgetter("time")), *_newest(same)}
    return sorted(kept)


def _shape(group: _Group, said: Callable[[Statement], Hashable]) -> Hashable:
    states = frozenset(run.state for run in group.runs)
    return group.runs[0].job, states, frozenset(map(said, group.statements))


def _start(group: _Group) -> tuple[datetime, str]:
    return max((run.first_time, run.id.lower()) for run in group.runs)


def _latest(same: list[_Group]) -> Iterator[_Group]:
    """Yield the last to begin, to speak and to arrive, which differ where runs overlap."""
    yield max(same, key=_start)
    yield max(same, key=lambda group: min((run.first_time, run.id.lower()) for run in group.runs))
    yield max(same, key=lambda group: max((each.time, each.sequence) for each in group.statements))
    yield max(same, key=lambda group: max(each.sequence for each in group.statements))
