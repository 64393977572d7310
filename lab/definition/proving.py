"""The `prove` section of a lab file describes the experiment that tests its column lineage."""

from typing import Annotated

import msgspec
from msgspec import Meta

_A_THOUSAND_YEARS_S = 1000 * 365 * 24 * 3600


class Change(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """One way to give a column other valid values. Exactly one key is set."""

    append: Annotated[str, Meta(min_length=1)] | None = None
    add: int | float | None = None
    add_seconds: Annotated[int, Meta(ge=-_A_THOUSAND_YEARS_S, le=_A_THOUSAND_YEARS_S)] | None = None
    values: Annotated[tuple[str | int | float | bool | None, ...], Meta(min_length=1)] | None = None


class Experiment(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """What `lab prove` changes, and how it matches rows. docs/prove.md describes each key."""

    # A topic or a folder of JSON objects.
    input: str
    changes: Annotated[dict[str, Change], Meta(min_length=1)]
    # The datasets to compare, each with the columns that identify a row.
    keys: Annotated[dict[str, tuple[str, ...]], Meta(min_length=1)]
    # Topics in which a later record replaces an earlier one of the same key.
    last_counts: tuple[str, ...] = ()
    # The producer's arguments for the baseline.
    produce: tuple[str | int, ...] = ()
    # A file of JSON Lines, in place of the producer.
    sample: str | None = None
