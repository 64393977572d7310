"""This module words the warnings of facets that are not understood."""

from lab.lineage.model.graph import Graph
from lab.report.lines import printable

_SHOWN = 10


def facet_warnings(graph: Graph) -> list[str]:
    lines = [printable(f"{warning}.") for warning in graph.warnings[:_SHOWN]]
    if (more := len(graph.warnings) - _SHOWN) > 0:
        lines.append(f"{more:,} more are under `warnings` in `lab graph --format json`.")
    return lines
