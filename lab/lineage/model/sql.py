"""This module compares two texts of SQL."""

import difflib
import re

# A scheduler fills each run's dates into the same statement.
_DATES = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:?\d\d)?)?|'20\d{6}'")


def sql_gist(query: str) -> str:
    """Return the statement without its spacing and its dates."""
    return " ".join(_DATES.sub("?", query).split())


def sql_difference(before: str, after: str) -> list[str]:
    """Return the lines that differ, each after `-` or `+`."""
    old, new = ([line.strip() for line in query.splitlines() if line.strip()] for query in (before, after))
    lines = []
    for tag, old_start, old_end, new_start, new_end in difflib.SequenceMatcher(None, old, new).get_opcodes():
        if tag != "equal":
            lines += [f"- {line}" for line in old[old_start:old_end]]
            lines += [f"+ {line}" for line in new[new_start:new_end]]
    return lines
