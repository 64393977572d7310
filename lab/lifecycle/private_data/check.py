"""Decide where each private column's values may not be, and report where they are."""

from collections.abc import Mapping
from typing import Any

from lab.core.checks import Check
from lab.core.store import Store
from lab.lifecycle.private_data.search import SHORTEST, Search
from lab.lineage.contracts.contract import Contract, split_column
from lab.lineage.contracts.private import scope_of
from lab.lineage.model.renames import renamed
from lab.lineage.model.sources import Lineage
from lab.lineage.wording import count, listed


def check_private_data(
    contract: Contract, lineage: Lineage, datasets: Mapping[str, Store[Any]]
) -> list[Check]:
    """Return one check for each `private` rule. `lineage` must still have the names that its events gave."""
    as_contracted = lineage.with_renames(contract.rename)
    nodes = {
        short: {
            as_contracted.index.main(renamed(each.id, contract.rename)) for each in store.nodes(lineage.graph)
        }
        for short, store in datasets.items()
    }

    searches = {}
    for reference in contract.private:
        scope = scope_of(contract, as_contracted, reference)
        own, exempt = {column.dataset for column in scope.columns}, scope.allowed | scope.upstream
        sources = [short for short, names in nodes.items() if names & own]
        # Of two nodes with a dataset's name, either may be the lab's, so both have to be exempt.
        targets = [
            short
            for short, names in nodes.items()
            if short not in sources and not (names and names <= exempt)
        ]
        searches[reference] = Search(split_column(reference)[1], sources, targets)
    if possible := [each for each in searches.values() if each.sources and each.targets]:
        # Arrow is slow to import.
        from lab.lifecycle.private_data.scanner import run_searches

        run_searches(possible, datasets)
    return [_check(reference, search) for reference, search in searches.items()]


def _check(reference: str, search: Search) -> Check:
    name = f"data.private.{reference}"
    problems = [
        f"values of {reference} are in {_place(dataset, column)}: {count(rows, 'row')}"
        for (dataset, column), rows in sorted(search.found.items())
    ]
    if problems:
        problems.append("Mend the job and empty the dataset, or add the dataset to the rule's allowed_in.")
    problems += [f"{dataset} could not be read: {reason}" for dataset, reason in search.unreadable.items()]
    if search.unreadable.keys() & search.targets:
        problems.append("If it stays unreadable, add it to allowed_in or take it out of the lab file.")
    if problems:
        return Check(name, "failed", "\n".join(problems))
    if reason := _why_skipped(reference, search):
        return Check(name, "skipped", reason)
    detail = (
        f"searched {count(search.rows, 'row')} of {listed(search.targets)} "
        f"for {count(search.values, 'distinct value')}, and found none"
    )
    if search.absent:
        detail += f"; not there to search: {listed(search.absent)}"
    if search.too_short:
        detail += f"; too short to search for: {search.too_short:,}"
    return Check(name, "passed", detail)


def _why_skipped(reference: str, search: Search) -> str | None:
    if not search.sources:
        short, _ = split_column(reference)
        return f"{short} is not among the lab file's datasets, so its values cannot be read."
    if not search.targets:
        return "Every dataset in the lab file is allowed or upstream, so there is none to search."
    if search.values:
        return None
    if search.too_short:
        return f"No text in {reference} has {SHORTEST} characters, and shorter ones turn up by chance."
    return f"{reference} holds no text: it is empty, of another type, or in a format without named columns."


def _place(dataset: str, column: str) -> str:
    return f"{dataset} {column}" if column.startswith("(") else f"{dataset}.{column}"
