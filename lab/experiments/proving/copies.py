"""Tell apart the effects of several columns that one run has changed.

That is sound only for copies: an output column that had one input's old value in every row, and now has
its new one, owes nothing to the other inputs. Whatever else has changed leaves the run undecided.
"""

from collections.abc import Mapping, Sequence

from lab.experiments.proving.claims import Claims
from lab.experiments.proving.effects import Outputs, Row, is_unique
from lab.experiments.proving.evidence import Evidence
from lab.experiments.proving.rules import Place

# A column's old and new value, for each row.
Moves = set[tuple[str | None, str | None]]


def moves_of(before: Sequence[Row], after: Sequence[Row], column: str) -> Moves:
    return {(old.get(column), new.get(column)) for old, new in zip(before, after, strict=True)}


def looks_copied(values: set[str | None], claims: Claims, rows: Sequence[Row], key: Sequence[str]) -> bool:
    """Guess whether a column is at most copied into a dataset. A wrong guess costs runs, and no verdict."""
    if claims.indirect or claims.rows - {"may_filter"} or claims.direct.intersection(key):
        return False
    return all(
        is_unique(rows, key) and {row.get(column) for row in rows} - {None} <= values
        for column in claims.direct
    )


def copies_in(
    evidence: Evidence, outputs: Outputs, moves: Mapping[Place, Moves]
) -> dict[Place, dict[str, frozenset[str]]] | None:
    """Return each input's copies by dataset, or None unless they are the run's only effects."""
    copies = {place: dict.fromkeys(evidence.keys, frozenset[str]()) for place in moves}
    for name, key in evidence.keys.items():
        noise = evidence.noise(name)
        effect = evidence.effect(outputs, name, noise)
        columns = effect.values - noise.values
        if effect.rows_came_or_went or (columns and not is_unique(evidence.baseline(name), key)):
            return None
        before, after = (
            sorted(rows, key=lambda row: [row.get(each, "") for each in key])
            for rows in (evidence.baseline(name), evidence.rows(outputs, name))
        )
        for column in columns:
            # An outer join leaves some rows without a value.
            seen = moves_of(before, after, column) - {(None, None)}
            origins = [place for place, each in moves.items() if seen <= each]
            if len(origins) != 1:
                return None
            copies[origins[0]][name] |= {column}
    return copies
