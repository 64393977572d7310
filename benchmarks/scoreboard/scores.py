"""Judge an emitter's report of one shape by the experiment, with the rules of `lab prove`."""

from collections.abc import Iterable
from decimal import Decimal
from typing import Any

import msgspec

from benchmarks.scoreboard.experiment import evidence_of
from benchmarks.scoreboard.reports import Report
from lab.experiments.proving.effects import flattened, same_rows
from lab.experiments.proving.findings import Findings
from lab.lineage.questions.proof import Pair


class Score(msgspec.Struct, frozen=True, omit_defaults=True):
    """An edge is spelled `orders.note -> remark`, and ends in the shape's table."""

    confirmed: int = 0
    unconfirmed: tuple[str, ...] = ()
    missing: tuple[str, ...] = ()
    missing_with_sql: tuple[str, ...] = ()
    # The reason, if there are no verdicts.
    untested: str = ""


def score(name: str, report: Report) -> Score:
    evidence = evidence_of(name)
    if evidence.untested:
        return Score(untested="; ".join(f"{place}: {why}" for place, why in evidence.untested.items()))
    # The evidence is DuckDB's, and says nothing of an engine that reads the SQL another way.
    if not same_rows((flattened(_alike(row)) for row in report.rows[name]), evidence.baseline(name)):
        return Score(untested="its rows differ from DuckDB's" if report.rows[name] else "it wrote no rows")
    tables = {node: table for table, node in report.nodes.items()}

    def spelled(pairs: Iterable[Pair], verdict: str) -> tuple[str, ...]:
        return tuple(
            sorted(
                f"{tables[each.source.dataset]}.{each.source.field} -> {each.target.field or '(all rows)'}"
                + ", not masked" * each.unmasked
                for each in pairs
                if each.verdict == verdict
            )
        )

    pairs = Findings(evidence, report.lineage.index, report.nodes).pairs()
    with_sql = Findings(evidence, report.lineage.with_sql().index, report.nodes).pairs()
    return Score(
        confirmed=len(spelled(pairs, "confirmed")),
        unconfirmed=spelled(pairs, "unconfirmed"),
        missing=spelled(pairs, "missing"),
        missing_with_sql=spelled(with_sql, "missing"),
    )


def _alike(row: Any) -> dict[str, Any]:
    """PostgreSQL's sum of whole numbers is a decimal."""
    return {
        name: int(value) if isinstance(value, Decimal) and value == int(value) else value
        for name, value in row.items()
    }
