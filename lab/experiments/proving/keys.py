"""Find the columns that identify a dataset's rows."""

import itertools
import re
from collections.abc import Sequence

from lab.experiments.proving.effects import Row, compare, is_unique

_MOST_COLUMNS = 3
_MOST_CANDIDATES = 12
_IDENTIFIER = re.compile(r"((^|[._])(?i:id|key|no|number|code|offset|partition|year|month|day)|[a-z]I[dD])$")
_WHOLE = re.compile(r"-?\d+")
_MEASURE = re.compile(r"-?\d|Decimal\(|[\[{]|nan|-?inf")


def found_key(rows: Sequence[Row], again: Sequence[Row]) -> tuple[str, ...]:
    """Return the fewest steady columns that are unique, or none, which has whole columns compared.

    An amount or a count is never among them, however unique: a changed one would look like another row.
    """
    varying = compare(rows, again, ()).values
    columns = dict.fromkeys(column for row in rows for column in row)
    candidates = [each for each in columns if each not in varying and _identifies(each, rows)]
    # In a few rows a name is as unique as the id beside it.
    candidates.sort(key=lambda each: not _IDENTIFIER.search(each))
    for size in range(1, _MOST_COLUMNS + 1):
        for key in itertools.combinations(candidates[:_MOST_CANDIDATES], size):
            if is_unique(rows, key):
                return key
    return ()


def _identifies(column: str, rows: Sequence[Row]) -> bool:
    cells = [row[column] for row in rows if column in row]
    if all(map(_WHOLE.fullmatch, cells)):
        return _IDENTIFIER.search(column) is not None
    return not any(map(_MEASURE.match, cells))
