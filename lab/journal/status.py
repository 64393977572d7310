"""These are the answers that the journal gives about itself."""

import msgspec

from lab.lineage.model.graph import Name, RunState


class HeldBack(msgspec.Struct, frozen=True):
    """A held-back event is stored but not relayed. `job` is the dataset's name for a dataset event."""

    sequence: int
    job: str
    reason: str
    # Whether the backend refused it, as against the journal keeping it from the backend.
    refused: bool = False


class JournalStatus(msgspec.Struct, frozen=True):
    """`pending` is 0 in a journal that forwards nowhere; `repairs` counts events per kind of repair."""

    events: int
    pending: int
    relay_error: str | None
    held_back: list[HeldBack]
    repairs: dict[str, int]


class RunSummary(msgspec.Struct, frozen=True):
    run_id: str
    job: Name
    state: RunState
    flink_job_id: str | None
    parent_run_id: str | None
    first_sequence: int
