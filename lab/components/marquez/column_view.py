"""Check that Marquez's own column view shows the graph's column edges."""

from collections.abc import Iterable

from msgspec.structs import replace

from lab.core.checks import Check
from lab.lineage.model.graph import Column, ColumnEdge, Graph, Name
from lab.lineage.model.index import Index
from lab.lineage.model.spelling import column_key
from lab.lineage.readers.marquez import column_view
from lab.lineage.readers.marquez.catalog import catalog_of
from lab.lineage.readers.marquez_notes import events_in

_NAME = "lineage.column_view"

ColumnPair = tuple[Column, Column]


def check_views(url: str, api_key: str | None, graph: Graph, namespace: str) -> Check:
    """Check the outputs of the jobs in `namespace`. `graph` has Marquez's own names, with no rename."""
    with catalog_of(url, api_key) as catalog:
        # Marquez stores no column edge of a job event.
        jobs = {
            name
            for name, job in catalog.jobs.items()
            if name.namespace == namespace
            and any(run.outputs for run in job.latest_runs or ())
            and not events_in(catalog.job_facets(name))
        }
    graph = replace(graph, column_edges=tuple(edge for edge in graph.column_edges if edge.job in jobs))
    ours = {edge.target.dataset for edge in _storable(graph)}
    # The view's address cannot express other kinds of name.
    shown = sorted(each for each in ours if "://" in each.namespace and each.name[0].isalpha())
    return check_column_views(graph, {each: column_view(url, each, api_key=api_key) for each in shown})


def check_column_views(graph: Graph, views: dict[Name, set[ColumnPair]]) -> Check:
    """Marquez's column view walks two hops, and loses the second where two emitters disagree on a field."""
    direct = {(edge.source, edge.target) for edge in _storable(graph)}
    problems, paths = [], 0
    for dataset, shown in views.items():
        near = {(source, target) for source, target in direct if target.dataset == dataset}
        sources = {source for source, _ in near}
        far = {(source, target) for source, target in direct if target in sources}
        paths += len(near | far)
        found = set(map(_key, shown))
        problems += sorted(
            f"the column view of {dataset.name} lacks "
            f"{source.name}.{source.field} -> {target.name}.{target.field}"
            for source, target in near | far
            if _key((source, target)) not in found
        )
    if problems:
        return Check(_NAME, "failed", "\n".join(problems))
    if not paths:
        return Check(_NAME, "skipped", "There is no column lineage that Marquez's view could show.")
    return Check(
        _NAME, "passed", f"Marquez's column views of {len(views)} datasets lead back through {paths} edges"
    )


def _key(columns: Iterable[Column]) -> tuple[tuple[Name, str], ...]:
    return tuple((each.dataset, column_key(each.field or "")) for each in columns)


def _storable(graph: Graph) -> list[ColumnEdge]:
    """Marquez keeps only a run's columnLineage, between top-level fields of its inputs and its outputs."""
    index = Index(graph)
    fields = {
        Column(each.namespace, each.name, field.name) for each in graph.datasets for field in each.fields
    }

    def is_top_level(column: Column) -> bool:
        parent, dot, _ = (column.field or "").partition(".")
        is_member = dot and Column(column.namespace, column.name, parent) in fields
        return column in fields and not is_member and not set(column.namespace) & set(";=")

    return [
        edge
        for edge in graph.column_edges
        if edge.direct
        and (job := index.jobs[edge.job]).state in ("RUNNING", "COMPLETED")
        and all(flow.target != edge.target.dataset for flow in job.flows or ())
        and edge.source.dataset in index.inputs[edge.job]
        and is_top_level(edge.source)
        and is_top_level(edge.target)
    ]
