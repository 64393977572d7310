"""The `prove` section of a lab file describes the experiment that tests its column lineage."""

from typing import Annotated

import msgspec
from msgspec import Meta

A_THOUSAND_YEARS_S = 1000 * 365 * 24 * 3600


class Change(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """One way to give a column other valid values. Exactly one key is set."""

    append: Annotated[str, Meta(min_length=1)] | None = None
    add: int | float | None = None
    add_seconds: Annotated[int, Meta(ge=-A_THOUSAND_YEARS_S, le=A_THOUSAND_YEARS_S)] | None = None
    values: Annotated[tuple[str | int | float | bool | None, ...], Meta(min_length=1)] | None = None
    rotate: int | None = None
    prepend: Annotated[str, Meta(min_length=1)] | None = None

    @property
    def is_shift(self) -> bool:
        """Tell whether it makes each new value out of the old one."""
        return self.values is None and self.rotate is None


Changes = Change | Annotated[tuple[Change, ...], Meta(min_length=1)]


class Experiment(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """What `lab prove` changes, and how it matches rows. It chooses what is left out. See docs/prove.md."""

    # The one dataset to change. Without it, the columns of `changes` are spelled DATASET.COLUMN.
    input: str | None = None
    changes: Annotated[dict[str, Changes], Meta(min_length=1)] | None = None
    # The datasets to compare, each with the columns that identify a row.
    keys: Annotated[dict[str, tuple[str, ...]], Meta(min_length=1)] | None = None
    # Topics in which a later record replaces an earlier one of the same key.
    last_counts: tuple[str, ...] = ()
    # The producer's arguments for the baseline.
    produce: tuple[str | int, ...] = ()
    # A file of JSON Lines, in place of the producer.
    sample: str | None = None
