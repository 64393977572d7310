"""This module writes a proof for a terminal."""

from collections import Counter

from lab.lineage.model.graph import Column, Graph, column_order
from lab.lineage.model.index import Index
from lab.lineage.questions.proof import Proof
from lab.report.lines import aligned, joined
from lab.report.text import STORES

_SIGNS = {"confirmed": "✓", "unconfirmed": "?", "missing": "✗"}
_LEGEND = "✓ confirmed   ? claimed, but no effect seen   ✗ an effect with no path in the graph"


def proof_text(proof: Proof, graph: Graph) -> str:
    """Write a line for each output column, and a column for each changed input column."""
    index = Index(graph)
    label = index.column_label
    verdicts = {(pair.source, pair.target): pair.verdict for pair in proof.pairs}
    sources = sorted({source for source, _ in verdicts}, key=column_order)

    def row(target: Column) -> tuple[str, ...]:
        return label(target), *(_SIGNS.get(verdicts.get((source, target), ""), "·") for source in sources)

    targets = sorted({target for _, target in verdicts}, key=column_order)
    heading = (
        (f"from {index.label(sources[0].dataset)}", *(each.field or "" for each in sources))
        if sources
        else ()
    )
    lines = [*aligned([heading, *map(row, targets)]), "", _LEGEND, ""] if sources else []
    lines += [
        f"Missing: {label(pair.source)} changes {label(pair.target)}, and the graph has no path for that."
        for pair in proof.pairs
        if pair.verdict == "missing"
    ]
    if proof.varies:
        lines.append(f"Varies by itself, so it is not judged: {', '.join(map(label, proof.varies))}.")
    if proof.untested:
        lines.append(f"Not under `changes` or `keys`, so untested: {', '.join(map(label, proof.untested))}.")
    tally = Counter[str](verdicts.values())
    counts = ", ".join(f"{tally[verdict]} {verdict}" for verdict in _SIGNS)
    outcome = "Nothing is missing" if proof.ok else "The graph is incomplete"
    return joined([*lines, f"{outcome}: {counts}. Lineage was read from {STORES[proof.lineage]}."])
