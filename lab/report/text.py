"""This module writes graphs and verdicts for a terminal."""

from collections import Counter
from collections.abc import Sequence
from heapq import heapify, heappop, heappush
from typing import get_args

from lab.core.checks import Check, Store, Verdict
from lab.lineage.model.gaps import REASONS, Reason
from lab.lineage.model.graph import DERIVED, ColumnEdge, Graph, Name
from lab.lineage.model.index import Index, spellings
from lab.lineage.model.nodes import column_or_dataset_label
from lab.lineage.wording import count, listed
from lab.report.lines import WIDEST_PADDING, aligned, joined

_OWN_STORES = {"journal": "the journal", "events": "the given events"}
STORES = {store: _OWN_STORES.get(store, store.capitalize()) for store in get_args(Store)}

_MARKS = {"passed": "ok  ", "failed": "FAIL", "skipped": "skip"}


def verdict_text(verdict: Verdict) -> str:
    return checks_text(verdict, verdict.checks)


def checks_text(verdict: Verdict, shown: Sequence[Check]) -> str:
    """List `shown`, and then count all the checks of the verdict."""
    width = min(max((len(check.name) for check in shown), default=0), WIDEST_PADDING)
    lines = []
    for check in shown:
        details = check.detail.splitlines()
        beside = details.pop() if len(details) == 1 and check.status != "failed" else ""
        lines.append(f"{_MARKS[check.status]}  {check.name:{width}}  {beside}")
        lines += [f"        {detail.expandtabs(4)}" for detail in details]
    tally = Counter(check.status for check in verdict.checks)
    counts = ", ".join(
        f"{tally[status]} {status}" for status in ("failed", "passed", "skipped") if tally[status]
    )
    outcome = "Verified" if verdict.ok else "Verification failed"
    return joined([*lines, "", f"{outcome}: {counts}. Lineage was read from {STORES[verdict.lineage]}."])


def graph_text(graph: Graph) -> str:
    """List the jobs in flow order, with what each reads and where each column it writes comes from."""
    index = Index(graph)
    jobs = _in_flow_order(index)
    shown = set(jobs)
    lines = []
    for job in jobs:
        lines += [*_job_lines(index, job), ""]
    if idle := [job for job in graph.jobs if job.id not in shown]:
        lines += [
            "Jobs with no datasets",
            *(f"  {index.job_label(job.id)}  [{job.state}]" for job in idle),
            "",
        ]
    if unused := [name for name in index.datasets if not (index.producers[name] or index.consumers[name])]:
        lines += [
            "Datasets that no job reads or writes",
            *(f"  {_dataset(index, name)}" for name in unused),
            "",
        ]
    sizes = (
        (len(jobs), "job"),
        (len(graph.datasets), "dataset"),
        (len(graph.edges), "edge"),
        (len(graph.column_edges), "column edge"),
    )
    return joined([*lines, ", ".join(count(*size) for size in sizes)])


def _in_flow_order(index: Index) -> list[Name]:
    jobs = [job for job in index.jobs if index.sources[job] or index.targets[job]]
    after = {
        job: {reader for name in index.targets[job] for reader in index.consumers[name]} - {job}
        for job in jobs
    }
    waiting_for = Counter(reader for readers in after.values() for reader in readers)
    ready = [(0, job) for job in jobs if not waiting_for[job]]
    heapify(ready)
    ordered = []
    while ready:
        depth, job = heappop(ready)
        ordered.append(job)
        for reader in after[job]:
            waiting_for[reader] -= 1
            if not waiting_for[reader]:
                heappush(ready, (depth + 1, reader))
    # Jobs in a cycle, or after one, have no such order.
    return ordered + [job for job in jobs if waiting_for[job]]


def _dataset(index: Index, name: Name) -> str:
    label = index.label(name)
    return f"{name.name}  ({name.namespace})" if label in spellings(name) else f"{label}  ({name})"


def _job_lines(index: Index, job: Name) -> list[str]:
    branches: list[tuple[str, list[str]]] = [
        (f"reads  {_dataset(index, name)}", []) for name in index.sources[job]
    ]
    branches += [
        (f"writes {_dataset(index, name)}", _column_lines(index, job, name)) for name in index.targets[job]
    ]
    unknown: dict[Reason, list[str]] = {}
    for place, reason in index.lineage(job).unknown_places.items():
        unknown.setdefault(reason, []).append(column_or_dataset_label(index, place))
    branches += [(f"unknown: {listed(places)}  ({REASONS[why]})", []) for why, places in unknown.items()]
    lines = [f"{index.job_label(job)}  [{index.jobs[job].state}]"]
    for number, (title, columns) in enumerate(branches, start=1):
        last = number == len(branches)
        lines.append(f"{'└─' if last else '├─'} {title}")
        lines += [f"{' ' if last else '│'}    {column}" for column in columns]
    return lines


def _column_lines(index: Index, job: Name, output: Name) -> list[str]:
    into: dict[str | None, list[ColumnEdge]] = {}
    for edge in index.column_edges_into[output]:
        if edge.job == job:
            into.setdefault(edge.target.field, []).append(edge)
    types = index.types(output)
    rows: list[tuple[str, ...]] = []
    for field in sorted(types.keys() | filter(None, into)):
        sources = [_source(index, job, edge) for edge in into.get(field, ()) if edge.direct]
        rows.append((field, types.get(field) or "", f"← {', '.join(sources)}" if sources else ""))
    roles: dict[str, dict[str, None]] = {}
    for edge in (edge for edges in into.values() for edge in edges if edge.indirect):
        subtypes = [each.subtype for each in edge.transformations if each.type == "INDIRECT"] or [None]
        for subtype in subtypes:
            title = f"{role(subtype)}, {DERIVED}" if edge.derived else role(subtype)
            roles.setdefault(title, {})[_source_name(index, job, edge)] = None
    return aligned(rows) + [f"({name}: {', '.join(sorted(roles[name]))})" for name in sorted(roles)]


def role(subtype: str | None) -> str:
    return (subtype or "indirect").lower().replace("_", " ")


def _source_name(index: Index, job: Name, edge: ColumnEdge) -> str:
    is_the_only_input = index.sources[job] == [edge.source.dataset]
    return edge.source.field or "" if is_the_only_input else index.column_label(edge.source)


def _source(index: Index, job: Name, edge: ColumnEdge) -> str:
    marks = ["masked"] * edge.masked + [DERIVED] * edge.derived
    return _source_name(index, job, edge) + (f" ({', '.join(marks)})" if marks else "")
