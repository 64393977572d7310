import random

import pytest
from pyiceberg.table.snapshots import Operation, Snapshot, Summary

from lab.components.iceberg.upkeep import changes_data, expirable, lineage_of


def history(commits):
    """A commit is a letter: its sink's, in upper case if it holds data, or `-` for another writer's."""
    snapshots = []
    for number, letter in enumerate(commits, start=1):
        summary = {"flink.job-id": "job", "flink.operator-id": letter.lower()} if letter != "-" else {}
        summary |= {"added-records": "1"} if letter.isupper() else {}
        fields = {"snapshot-id": number, "parent-snapshot-id": number - 1 or None, "sequence-number": number}
        snapshots.append(
            Snapshot(**fields, **{"manifest-list": "list"}, summary=Summary(Operation.APPEND, **summary))
        )
    return snapshots


def after_expiry(snapshots, named=()):
    gone = {each.snapshot_id for each in expirable(lineage_of(snapshots[-1], snapshots), named)}
    return [each for each in snapshots if each.snapshot_id not in gone]


def ids(snapshots):
    return [each.snapshot_id for each in snapshots]


def test_only_old_empty_snapshots_of_a_sink_expire():
    left = after_expiry(history("Aaa-aA" + "a" * 294), named={3})
    assert ids(left) == [1, 3, 4, 6, *range(201, 301)]
    assert ids(after_expiry(left, named={3})) == ids(left)


def test_a_snapshot_that_was_rolled_back_is_no_ancestor():
    snapshots = history("AAA")
    snapshots[2] = snapshots[2].model_copy(update={"parent_snapshot_id": 1})
    assert ids(lineage_of(snapshots[2], snapshots)) == [3, 1]
    assert ids(lineage_of(snapshots[1], snapshots)) == [2, 1]
    assert lineage_of(None, snapshots) == []


@pytest.mark.parametrize("seed", range(20))
def test_data_stays_and_a_restored_sink_finds_its_last_data(seed):
    chance = random.Random(seed)
    commits = "".join(chance.choice("ABC") + chance.choice("abc") * chance.randrange(150) for _ in range(6))
    snapshots = history(commits)
    left = after_expiry(snapshots)
    with_data = [each for each in reversed(snapshots) if changes_data(each)]
    assert [each for each in lineage_of(left[-1], left) if changes_data(each)] == with_data
    for sink in "ABC":
        last = commits.upper().rfind(sink)
        if last >= 0 and commits[last] == sink:
            assert set(ids(snapshots[last:])) <= set(ids(left))
