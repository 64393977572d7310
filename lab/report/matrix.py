"""This module writes a proof for a terminal."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from lab.lineage.model.graph import DERIVED, Column, Graph, column_order
from lab.lineage.model.index import Index
from lab.lineage.questions.proof import Break, Pair, Proof
from lab.report.lines import aligned, joined
from lab.report.text import STORES

_SIGNS = {"confirmed": "✓", "unconfirmed": "?", "missing": "✗"}
_LEGEND = "✓ confirmed   ? claimed, but no effect seen   ✗ an effect with no path in the graph"


def proof_text(proof: Proof, graph: Graph) -> str:
    """Write a matrix for each source, with a line for each output column, and then what is amiss."""
    index = Index(graph)
    lines = [*_section(proof.chosen), ""] if proof.chosen else []
    for source in sorted({pair.source.dataset for pair in proof.pairs}):
        lines += [*_matrix(index, [pair for pair in proof.pairs if pair.source.dataset == source]), ""]
    if proof.pairs:
        lines += [_LEGEND + f"   * {DERIVED}" * any(pair.derived for pair in proof.pairs), ""]
    lines += [line for pair in proof.pairs if pair.verdict == "missing" for line in _missing(index, pair)]
    if proof.varies:
        varying = ", ".join(map(index.column_label, proof.varies))
        lines.append(f"Varies by itself, so it is not judged: {varying}.")
    for reason in dict.fromkeys(each.reason for each in proof.untested):
        places = (each for each in proof.untested if each.reason == reason)
        labels = (index.column_label(each) if each.field else index.label(each.dataset) for each in places)
        lines.append(f"Untested: {', '.join(labels)}: {reason}.")
    tally = Counter[str](pair.verdict for pair in proof.pairs)
    counts = ", ".join(f"{tally[verdict]} {verdict}" for verdict in _SIGNS)
    counts += f", {len(proof.untested)} untested" if proof.untested else ""
    outcome = "The graph is incomplete" if tally["missing"] else "The experiment is incomplete"
    outcome = "Nothing is missing" if proof.ok else outcome
    return joined([*lines, f"{outcome}: {counts}. Lineage was read from {STORES[proof.lineage]}."])


def _matrix(index: Index, pairs: Sequence[Pair]) -> list[str]:
    signs = {(pair.source, pair.target): _SIGNS[pair.verdict] + "*" * pair.derived for pair in pairs}
    sources = sorted({pair.source for pair in pairs}, key=column_order)

    def row(target: Column) -> tuple[str, ...]:
        return index.column_label(target), *(signs.get((source, target), "·") for source in sources)

    heading = (f"from {index.label(sources[0].dataset)}", *(each.field or "" for each in sources))
    return aligned([heading, *map(row, sorted({pair.target for pair in pairs}, key=column_order))])


def _missing(index: Index, pair: Pair) -> Iterator[str]:
    source, target = index.column_label(pair.source), index.column_label(pair.target)
    if pair.unmasked:
        yield f"Not masked: the raw values of {source} arrive in {target}."
    else:
        yield f"Missing: {source} changes {target}, and the graph has no path for that."
    for number, each in enumerate(pair.breaks):
        yield f"  {'or ' * bool(number)}{_blame(index, each, unmasked=pair.unmasked)}"


def _blame(index: Index, place: Break, *, unmasked: bool) -> str:
    if place.job is None:
        return f"no job reports that it writes {index.label(place.target.dataset)}"
    edge = f"{' or '.join(map(index.column_label, place.sources))} -> {index.column_label(place.target)}"
    return (
        f"job {index.job_label(place.job)} {'claims to mask' if unmasked else 'leaves out the edge'} {edge}"
    )


def _section(chosen: dict[str, Any]) -> Iterator[str]:
    """Write the lab file's `prove` section, with a line for each column and each dataset."""
    import yaml

    def entry(key: str, value: object) -> str:
        written = yaml.safe_dump(
            {key: value}, default_flow_style=True, width=math.inf, sort_keys=False, allow_unicode=True
        )
        return written.strip()[1:-1]

    yield "# What the lab chose. Put it in the lab file to edit it."
    yield "prove:"
    for key, value in chosen.items():
        if isinstance(value, dict):
            yield f"  {key}:"
            yield from (f"    {entry(name, each)}" for name, each in value.items())
        else:
            yield f"  {entry(key, value)}"
