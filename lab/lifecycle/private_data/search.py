"""A search has one rule's places and results. It holds no private value."""

from collections import Counter
from dataclasses import dataclass, field

# In characters. Shorter values turn up by chance, and the filter in values.py needs eight bytes.
SHORTEST = 8


@dataclass(eq=False)
class Search:
    column: str
    # Short names of the lab file's datasets.
    sources: list[str]
    targets: list[str]
    # Counts of distinct values.
    values: int = 0
    too_short: int = 0
    rows: int = 0
    # The number of rows with a value, by dataset and column.
    found: Counter[tuple[str, str]] = field(default_factory=Counter)
    # The targets that do not exist, as when a name is misspelt.
    absent: list[str] = field(default_factory=list)
    # The reason, by dataset.
    unreadable: dict[str, str] = field(default_factory=dict)
