"""Compare what a test expects with a graph. Each function returns a diff, or nothing if they agree."""

import contextlib
import re
from collections.abc import Iterable, Sequence

from lab.core.checks import Check
from lab.core.errors import InputError
from lab.lineage.model.columns import overlaps
from lab.lineage.model.gaps import REASONS
from lab.lineage.model.graph import Column, Name
from lab.lineage.model.index import Index
from lab.lineage.model.nodes import Kind, Node, find_node
from lab.report.lines import joined

_LEGEND = "(- expected but not found, + found but not expected)"


def edge_differences(index: Index, job: str, inputs: Sequence[str], outputs: Sequence[str]) -> str:
    name = _job(index, job)
    lines, notes = [], []
    for verb, expected, found in (("reads ", inputs, index.inputs), ("writes", outputs, index.outputs)):
        labels, unknown = _labels(index, expected, "dataset")
        lines += _diff(verb, labels, set(index.labels(found[name])))
        notes += unknown
    return _report(f"The edges of {index.job_label(name)} differ", lines, notes)


def column_differences(index: Index, column: str, sources: Sequence[str], masked: bool | None) -> str:
    target = _node(index, column, "column").column
    is_masked: dict[Column, bool] = {}
    for edge in index.column_edges_into[target.dataset]:
        if edge.direct and edge.target == target:
            # Where two jobs fill the column, one that does not mask is enough to let the values through.
            is_masked[edge.source] = is_masked.get(edge.source, True) and edge.masked

    def described(label: str, masking: bool | None) -> str:
        return label if masked is None else f"{label} ({'masked' if masking else 'not masked'})"

    labels, notes = _labels(index, sources, "column")
    lines = _diff(
        "from",
        {described(label, masked) for label in labels},
        {described(index.column_label(source), masking) for source, masking in is_masked.items()},
    )
    if not sources:
        notes += [
            f"Its sources in {index.job_label(gap.job)} are unknown: {REASONS[gap.reason]}."
            for job in index.producers[target.dataset]
            for gap in index.lineage(job).gaps()
            if gap.target == target.dataset and any(overlaps(target.field, each) for each in gap.fields)
        ][:1]
    return _report(f"The sources of {index.column_label(target)} differ", lines, notes)


def failed_checks(heading: str, checks: Iterable[Check]) -> str:
    lines = []
    for check in checks:
        if check.status == "failed":
            lines += [check.name, *(f"{_sign(line)} {line}" for line in check.detail.splitlines())]
    return joined([f"{heading} {_LEGEND}:", *lines]) if lines else ""


def _sign(problem: str) -> str:
    return {"missing": "-", "extra": "+"}.get(problem.partition(" ")[0], "!")


def _node(index: Index, text: str, kind: Kind) -> Node:
    """Find a node of this kind alone, since a job may be named after the dataset that it writes."""
    with contextlib.suppress(InputError):
        return find_node(index, f"{kind}:{text}", (kind,))
    node = find_node(index, text, (kind,))
    if node.kind != kind:
        raise InputError(f"'{text}' is a {node.kind}, not a {kind}.")
    return node


def _job(index: Index, text: str) -> Name:
    if "*" not in text:
        return _node(index, text, "job").id
    pattern = re.compile(".*".join(map(re.escape, text.split("*"))), re.DOTALL)
    found = [job for job in index.jobs if pattern.fullmatch(job.name) or pattern.fullmatch(str(job))]
    if len(found) != 1:
        names = ", ".join(map(index.job_label, found or index.jobs)) or "none"
        raise InputError(f"'{text}' must match one job, and matches {len(found)}.", f"Jobs: {names}.")
    return found[0]


def _labels(index: Index, texts: Sequence[str], kind: Kind) -> tuple[set[str], list[str]]:
    """Return the graph's own spelling of each name, and the errors for names that it lacks."""
    if isinstance(texts, str):
        raise TypeError(f"Give a list of names, such as [{texts!r}], not one string.")
    labels, notes = set(), []
    for text in texts:
        try:
            labels.add(_node(index, text, kind).label(index))
        except InputError as error:
            labels.add(text)
            notes += str(error).splitlines()
    return labels, notes


def _diff(word: str, expected: set[str], found: set[str]) -> list[str]:
    signs = dict.fromkeys(expected, "-") | dict.fromkeys(found, "+") | dict.fromkeys(expected & found, " ")
    return [f"{sign} {word} {label}" for label, sign in sorted(signs.items())]


def _report(heading: str, lines: list[str], notes: list[str]) -> str:
    if not notes and all(line.startswith(" ") for line in lines):
        return ""
    return joined([f"{heading} {_LEGEND}:", *lines, *notes])
