"""These rules keep a table that a stream writes from growing while nothing is written."""

from collections.abc import Collection, Iterable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pyiceberg.table.snapshots import Snapshot

TABLE_DEFAULTS = {
    # Flink's sink commits at every tenth checkpoint without data. It reads this when it starts, as an int,
    # and refuses 0. With a checkpoint a second, the largest value lasts 68 years.
    "flink.max-continuous-empty-commits": str(2**31 - 1),
    # Each commit writes a metadata file. With this, only the newest 100 stay.
    "write.metadata.delete-after-commit.enabled": "true",
}
# A streaming reader goes on from a recent snapshot, which must still be an ancestor of the current one.
_RECENT_SNAPSHOTS = 100


def _summary(snapshot: "Snapshot") -> dict[str, str]:
    return snapshot.summary.additional_properties if snapshot.summary else {}


def changes_data(snapshot: "Snapshot") -> bool:
    return any(key.startswith(("added-", "deleted-", "removed-")) for key in _summary(snapshot))


def lineage_of(current: "Snapshot | None", snapshots: Iterable["Snapshot"]) -> list["Snapshot"]:
    """Return `current` and its ancestors, newest first. An expired parent gives way to the next older one."""
    ordered = sorted(snapshots, key=lambda each: (each.sequence_number or 0, each.timestamp_ms))
    places = {each.snapshot_id: place for place, each in enumerate(ordered)}
    found: dict[int, Snapshot] = {}
    place = places[current.snapshot_id] if current else -1
    while place >= 0 and place not in found:
        found[place] = ordered[place]
        parent = ordered[place].parent_snapshot_id
        place = -1 if parent is None else places.get(parent, place - 1)
    return list(found.values())


def expirable(ancestors: list["Snapshot"], named: Collection[int]) -> list["Snapshot"]:
    """Return the old snapshots that Flink committed without data, and that no branch or tag names.

    A restored sink walks back from the current snapshot to learn what it has committed, and stops at a gap.
    So nothing is expired that is newer than a sink's last commit, if that commit holds data.
    """
    newest: dict[str, int] = {}
    for age, snapshot in enumerate(ancestors):
        if sink := _summary(snapshot).get("flink.operator-id"):
            newest.setdefault(sink, age)
    kept = max([_RECENT_SNAPSHOTS, *(age + 1 for age in newest.values() if changes_data(ancestors[age]))])
    return [
        each
        for each in ancestors[kept:]
        if "flink.job-id" in _summary(each) and not changes_data(each) and each.snapshot_id not in named
    ]
