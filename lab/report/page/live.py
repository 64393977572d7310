"""What a running journal and its lab know beyond the events."""

from collections.abc import Mapping, Sequence

import msgspec

from lab.core.checks import Check
from lab.lineage.model.graph import Name


class HeldEvent(msgspec.Struct, frozen=True):
    """`subject` is the event's job or dataset, if it names one. `label` is how the journal calls it."""

    sequence: int
    subject: Name | None
    is_job: bool
    label: str
    reason: str


class Live(msgspec.Struct, frozen=True):
    """`data_unchecked` says why a running lab's data checks are missing or out of date."""

    held_back: Sequence[HeldEvent] = ()
    relay_error: str = ""
    rows: Mapping[Name, int] = {}
    # Each with the dataset that it is about.
    data_checks: Sequence[tuple[Check, Name | None]] = ()
    data_unchecked: str = ""
