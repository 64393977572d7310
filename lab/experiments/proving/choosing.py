"""Choose valid changes for a source's columns, from their types and their values."""

import math
import string
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from typing import Any

from lab.core.columns import ColumnType
from lab.core.rows import row_in
from lab.definition.proving import A_THOUSAND_YEARS_S, Change
from lab.experiments.proving.changes import is_numeral, is_time, is_uuid
from lab.experiments.proving.samples import Sample

_DAY_S = 24 * 3600
# No 64-bit integer is beyond this, and a float there would not notice a small step.
_LARGEST_SPAN = 2**62


@dataclass(frozen=True)
class Choice:
    changes: tuple[Change, ...]
    # Tried only if the others make a job fail, or leave an output empty.
    spare: Change | None = None
    # Tried if the column leads into a key. Other rows' values show nothing there, and a suffix only its end.
    for_keys: Change | None = None


def choose(sample: Sample, column: str, values: Sequence[Any], number: int) -> Choice | None:
    """Pick new values, which break joins, and other rows' values, which keep them.

    `number` differs from column to column, so that two changes in one run do not cancel out.
    """
    if not values:
        return None
    kind = Counter(map(_kind, values)).most_common(1)[0][0]
    values = [each for each in values if _kind(each) == kind]
    declared = _declared(sample, column)
    if declared in ("binary", "time") or declared.startswith("fixed"):
        kind = "opaque"

    def is_valid(change: Change) -> bool:
        after = sample.with_change(column, change)
        return after.values != sample.values and (after.fits(column) or not sample.fits(column))

    shift = next(filter(is_valid, _shifts(kind, values, number)), None)
    swap = next(filter(is_valid, _swaps(sample, column, values)), None)
    # A step beyond the range crosses every threshold, and few jobs count or join on amounts and times.
    is_measure = kind == "time" or any(isinstance(each, Decimal) for each in values)
    prefix = Change(prepend=shift.append) if shift and shift.append else None
    if shift and (is_measure or sample.spec.key == (column,)):
        return Choice((shift,), swap, prefix)
    return Choice(tuple(filter(None, (shift, swap))), None, prefix) if shift or swap else None


def _kind(value: object) -> str:
    if isinstance(value, bool):
        return "boolean"
    if not isinstance(value, str):
        return "number"
    if is_time(value) or is_uuid(value):
        return "time" if is_time(value) else "uuid"
    return "numeral" if is_numeral(value) else "text"


def _declared(sample: Sample, column: str) -> str:
    kind: ColumnType = dict(sample.spec.columns)
    for name in [column] if column in sample.spec.columns else column.split("."):
        kind = kind.get(name, "") if isinstance(kind, dict) else ""
        while isinstance(kind, list):
            kind = kind[0]
    return kind if isinstance(kind, str) else ""


def _shifts(kind: str, values: Sequence[Any], number: int) -> Iterator[Change]:
    """Yield changes that give every row a value which the column did not have, the best first."""
    if kind == "text":
        yield Change(append=string.ascii_lowercase[-1 - number % 26] * (2 + number // 26))
    elif kind == "numeral":
        yield Change(append=str(1 + number))
    elif kind == "uuid":
        yield Change(add=_uneven(1000, number))
    elif kind == "time":
        first, last = (date.fromisoformat(each[:10]) for each in _bulk(values))
        # Another year, month, weekday, hour, minute and second.
        seconds = _uneven((last - first).days + 396, number) * _DAY_S + 3661
        yield Change(add_seconds=min(seconds, A_THOUSAND_YEARS_S))
    elif kind == "number":
        whole = all(isinstance(each, int) for each in values)
        low, high = (min(values), max(values)) if whole else _bulk(values)
        if low > -_LARGEST_SPAN and high < _LARGEST_SPAN:
            step = _uneven(math.ceil(high - low), number)
            # A whole step would leave the cents as they are.
            places = max(-int(Decimal(each).as_tuple().exponent) for each in values)
            sizes = [float(f"{step}.{'37'[:places]}"), step] if places > 0 else [step]
            yield from (Change(add=sign * size) for size in sizes for sign in (1, -1))


def _swaps(sample: Sample, column: str, values: Sequence[Any]) -> Iterator[Change]:
    """Yield changes that give each row a value which other rows have."""
    counts = Counter(values)
    # `values` would put one value in the place of a whole list.
    is_list = any(_holds_list(row_in(each), column.split(".")) for each in sample.values)
    if isinstance(values[0], bool) and not is_list:
        yield Change(values=(True, False))
    repeats = len(counts) > 1 and 3 * len(counts) <= 2 * len(values)
    if repeats and not is_list and column not in sample.spec.key:
        # Fewer distinct values than before, so that a count of them shows it.
        common = (each for each, _ in counts.most_common(2))
        yield Change(values=tuple(float(each) if isinstance(each, Decimal) else each for each in common))
    yield Change(rotate=max(1, len(counts) // 2))


def _holds_list(value: object, path: Sequence[str]) -> bool:
    if isinstance(value, dict) and path:
        return _holds_list(value.get(path[0]), path[1:])
    return isinstance(value, list)


def _bulk(values: Sequence[Any]) -> tuple[Any, Any]:
    """Return the range without its outliers, which are often the malformed records."""
    ordered, outliers = sorted(values), len(values) // 20
    return ordered[outliers], ordered[-1 - outliers]


def _uneven(least: int, number: int) -> int:
    """Return the `number`th step above `least` that changes the remainders by 2, 3, 5 and 7."""
    steps = [each for each in range(least + 1, least + 11 * (number + 1)) if math.gcd(each, 210) == 1]
    return steps[number]
