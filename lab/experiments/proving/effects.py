"""This module finds how one dataset differs between two runs, with its rows matched by key."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass

# Each value as text, by column. A null is left out, and the members of an object are `outer.inner`.
Row = Mapping[str, str]
# The rows of each dataset after one run.
Outputs = dict[str, list[Row]]
_SPELLED = re.compile(r"(?:Decimal\()?'(.*)'\)?", re.DOTALL)


@dataclass(frozen=True)
class Effect:
    # Columns whose values differ in rows that both runs have.
    values: frozenset[str] = frozenset()
    rows_came_or_went: bool = False
    # The key columns that account for that.
    keys: frozenset[str] = frozenset()
    # Key columns in which the same rows came back under new values, as no filter would have it.
    rewritten_keys: frozenset[str] = frozenset()
    # The rest is found by `closer.py`. Columns that now hold the changed column's new values, as they are.
    arrived: frozenset[str] = frozenset()
    # Key columns that have only gained values which other columns of the input had, as a filter lets in.
    let_in: frozenset[str] = frozenset()
    # Those of `values` that rows which have traded keys cannot explain.
    not_traded: frozenset[str] = frozenset()


def flattened(document: Mapping[str, object], prefix: str = "") -> dict[str, str]:
    row: dict[str, str] = {}
    for name, value in document.items():
        if isinstance(value, dict) and value:
            row |= flattened(value, f"{prefix}{name}.")
        elif value is not None:
            row[f"{prefix}{name}"] = repr(value)
    return row


def plain(cell: str) -> str:
    """Return a text or a decimal without the quotes that a row spells it with."""
    return text[1] if (text := _SPELLED.fullmatch(cell)) else cell


def is_content(column: str) -> bool:
    """A record's key decides its place in a topic, which sinks keep under such names as `_kafka.offset`."""
    return not column.startswith("_")


def columns_of(rows: Iterable[Row]) -> set[str]:
    return {column for row in rows for column in row}


def last_of_each_key(rows: Iterable[Row], key: Sequence[str]) -> list[Row]:
    return list({cells_of(row, key): row for row in rows}.values())


def compare(
    before: Sequence[Row],
    after: Sequence[Row],
    key: Sequence[str],
    input_values: Collection[str] = (),
    varying: Collection[str] = (),
) -> Effect:
    """Compare rows that share a key column by column, in any order, if their number has stayed."""
    groups: dict[tuple[str | None, ...], tuple[list[Row], list[Row]]] = defaultdict(lambda: ([], []))
    for side, rows in enumerate((before, after)):
        for row in rows:
            groups[cells_of(row, key)][side].append(row)
    matched = [(old, new) for old, new in groups.values() if len(old) == len(new)]
    columns = columns_of([*before, *after])
    values = frozenset(
        column
        for column in columns
        if any(counted(old, [column]) != counted(new, [column]) for old, new in matched)
    )
    if len(matched) == len(groups):
        return Effect(values)
    seen = {
        column: ({row.get(column) for row in before}, {row.get(column) for row in after}) for column in key
    }
    # Rows that a filter let in bring keys that the baseline's input had already.
    replaced = {
        column for column, (old, new) in seen.items() if new and new.isdisjoint({*old, *input_values})
    }
    others = sorted(columns - replaced - set(varying))
    # Only a row that its other values tell from every other can be recognised.
    rest_before, rest_after = counted(before, others), counted(after, others)
    returned = sum(count == rest_after[rest] == 1 for rest, count in rest_before.items()) if others else 0
    gained = frozenset(column for column, (old, new) in seen.items() if new - old)
    # Where rows have only traded keys, nothing tells the key columns apart.
    traded = {len(old) < len(new) for old, new in groups.values() if len(old) != len(new)} == {True, False}
    return Effect(
        values,
        rows_came_or_went=True,
        keys=gained or frozenset(key if traded else ()),
        rewritten_keys=frozenset(replaced if 2 * returned > max(len(before), len(after)) else ()),
    )


def same_rows(one: Iterable[Row], other: Iterable[Row]) -> bool:
    return Counter(frozenset(row.items()) for row in one) == Counter(frozenset(row.items()) for row in other)


def is_unique(rows: Sequence[Row], key: Sequence[str]) -> bool:
    return len(counted(rows, key)) == len(rows)


def past_keys(before: Sequence[Row], after: Sequence[Row], key: Sequence[str]) -> Effect:
    """Return what new keys alone cannot explain: that no row is left, or that a whole column differs."""
    if not after:
        return Effect(rows_came_or_went=bool(before))
    if len(before) != len(after) or not counted(before, key).keys().isdisjoint(counted(after, key)):
        return Effect()
    values = compare(before, after, ()).values
    return Effect(frozenset(each for each in values if each not in key and is_content(each)))


def cells_of(row: Row, columns: Sequence[str]) -> tuple[str | None, ...]:
    return tuple(row.get(column) for column in columns)


def counted(rows: Iterable[Row], columns: Sequence[str]) -> Counter[tuple[str | None, ...]]:
    return Counter(cells_of(row, columns) for row in rows)
