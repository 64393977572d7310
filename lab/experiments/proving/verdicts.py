"""Set what a change did to a dataset against what the graph claims. docs/prove.md gives the rules."""

from collections.abc import Collection, Iterable, Iterator, Sequence

from lab.experiments.proving.claims import Claims
from lab.experiments.proving.effects import Effect
from lab.lineage.model.columns import overlaps
from lab.lineage.model.graph import Column, Name
from lab.lineage.questions.proof import Kind, Pair, Verdict


def judge(
    source: Column, dataset: Name, key: Sequence[str], claims: Claims, effect: Effect, noise: Effect
) -> Iterator[Pair]:
    """Yield a verdict for each claim and effect. `noise`, the difference of two baselines, is left out."""
    values = effect.values - noise.values
    rows = effect.rows_came_or_went and not noise.rows_came_or_went
    claimed = claims.direct | claims.indirect
    unexplained = {field for field in values if not _among(field, claimed)}
    keys, arrived = effect.keys if rows else frozenset(), effect.arrived - noise.values
    moved = {column for column in key if _among(column, claimed)}
    if moved and not unexplained & effect.not_traded:
        # A new key may be another row's old one, and the two are then matched though they are not the same.
        keys, unexplained = keys or frozenset(moved if unexplained else ()), set()

    def pair(field: str | None, kind: Kind, verdict: Verdict) -> Pair:
        return Pair(source, Column(dataset.namespace, dataset.name, field), verdict, kind)

    def seen(field: str, changed_keys: frozenset[str]) -> Verdict:
        return "confirmed" if _among(field, values | arrived | changed_keys) else "unconfirmed"

    yield from (pair(field, "direct", seen(field, keys - effect.let_in)) for field in claims.direct)
    yield from (pair(field, "indirect", seen(field, keys)) for field in claims.indirect)

    through_rows = unexplained if _rows_can_change_values(claims, values, rows) else set()
    rewritten = {column for column in effect.rewritten_keys if rows and column not in moved}
    # Values travel along direct paths only, so no join or grouping explains these.
    carried = {field for field in arrived if not _among(field, claims.direct)}
    missing = (unexplained - through_rows) | rewritten | carried
    yield from (pair(field, "direct", "missing") for field in missing)
    if claims.rows:
        yield pair(None, "indirect", "confirmed" if rows or through_rows else "unconfirmed")
    elif rows and not rewritten and not moved:
        yield pair(None, "indirect", "missing")


def _rows_can_change_values(claims: Claims, values: Collection[str], rows_came_or_went: bool) -> bool:
    """Tell whether a path to the rows explains a changed value. A filter on every column seldom does."""
    if "steers" in claims.rows:
        return True
    if not claims.rows or not claims.combines_rows:
        return False
    if "filters" in claims.rows:
        return True
    return rows_came_or_went or not claims.counts or any(_among(count, values) for count in claims.counts)


def _among(field: str, others: Iterable[str]) -> bool:
    return any(overlaps(field, other) for other in others)
