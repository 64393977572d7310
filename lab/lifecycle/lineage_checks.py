"""The checks of a running lab's lineage: the contract, the journal, and Marquez's own column view."""

from collections.abc import Collection

from lab.core.checks import Check
from lab.journal.status import JournalStatus
from lab.lifecycle.lineage import RunningLineage
from lab.lineage.contracts.contract import Contract
from lab.lineage.contracts.verification import check_contract
from lab.lineage.model.graph import Column, Graph, Name
from lab.lineage.model.sources import lineage_of

ColumnPair = tuple[Column, Column]


def check_lineage(
    running: RunningLineage, contract: Contract | None, retired: Collection[Name] = ()
) -> tuple[list[Check], Graph]:
    renames = contract.rename if contract else ()
    lineage = lineage_of(running.events(), store=running.store, graph=running.graph(), renames=renames)
    no_contract = Check("lineage.contract", "skipped", "The lab has no contract; `lab snapshot` prints one.")
    checks = check_contract(contract, lineage, retired) if contract else [no_contract]
    checks.append(check_journal(running.journal.status()))
    if running.marquez_url:
        from lab.lineage.readers.marquez import column_view

        graph = lineage.graph
        ours = {edge.target.dataset for edge in graph.column_edges if edge.job.namespace == running.namespace}
        # The view's address cannot express other kinds of name, nor those that the contract renames.
        shown = sorted(
            each for each in ours if "://" in each.namespace and each.name[0].isalpha() and not renames
        )
        views = {each: column_view(running.marquez_url, each, api_key=running.api_key) for each in shown}
        checks.append(check_column_views(graph, views))
    return checks, lineage.graph


def check_journal(status: JournalStatus) -> Check:
    problems = [
        f"event {each.sequence} of {each.job} is held back: {each.reason}" for each in status.held_back
    ]
    if status.relay_error:
        problems.append(f"{status.pending:,} events have not reached Marquez: {status.relay_error}")
    if problems:
        return Check("lineage.journal", "failed", "\n".join(problems))
    repairs = ", ".join(f"{kind} {count:,}" for kind, count in sorted(status.repairs.items())) or "none"
    return Check("lineage.journal", "passed", f"{status.events:,} events, none held back; repairs: {repairs}")


def check_column_views(graph: Graph, views: dict[Name, set[ColumnPair]]) -> Check:
    """Marquez's column view walks two hops, and loses the second where two emitters disagree on a field."""
    direct = {(edge.source, edge.target) for edge in graph.column_edges if edge.direct}
    problems, paths = [], 0
    for dataset, shown in views.items():
        near = {(source, target) for source, target in direct if target.dataset == dataset}
        sources = {source for source, _ in near}
        far = {(source, target) for source, target in direct if target in sources}
        paths += len(near | far)
        problems += sorted(
            f"the column view of {dataset.name} lacks "
            f"{source.name}.{source.field} -> {target.name}.{target.field}"
            for source, target in (near | far) - shown
        )
    if problems:
        return Check("lineage.column_view", "failed", "\n".join(problems))
    if not paths:
        return Check(
            "lineage.column_view", "skipped", "There is no column lineage that Marquez's view could show."
        )
    return Check(
        "lineage.column_view",
        "passed",
        f"Marquez's column views of {len(views)} datasets lead back through {paths} edges",
    )
