"""This module words the warnings of facets that are not understood, and of SQL that disagrees."""

from lab.lineage.model.graph import Graph
from lab.lineage.model.index import Index
from lab.report.lines import printable

_SHOWN = 10


def facet_warnings(graph: Graph) -> list[str]:
    lines = [printable(f"{warning}.") for warning in graph.warnings[:_SHOWN]]
    if (more := len(graph.warnings) - _SHOWN) > 0:
        lines.append(f"{more:,} more are under `warnings` in `lab graph --format json`.")
    return lines


def disagreements(index: Index) -> list[str]:
    """Say in one line for each job where its SQL and its emitter disagree."""
    lines = []
    for job in index.jobs.values():
        if found := job.derived and job.derived.disagreements:
            more = f", and on {len(found) - 1:,} more" if len(found) > 1 else ""
            lines.append(f"{index.job_label(job.id)}: {found[0]}{more}.")
    return lines
