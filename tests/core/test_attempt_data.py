"""The queries of one attempt at the checks share a dataset, and never see an old state of it."""

import pytest

from lab.core import datasets
from lab.core.datasets import AttemptData
from lab.core.errors import ServiceError
from lab.core.rows import arrow_table
from lab.core.store import UnreadableError


class Numbers:
    def __init__(self):
        self.held, self.loads, self.arriving = [1], 0, []

    def version(self):
        return str(self.held)

    def arrow(self):
        self.loads += 1
        table = arrow_table([{"n": each} for each in self.held], {})
        self.held, self.arriving = self.held + self.arriving, []
        return table


@pytest.fixture
def store():
    return Numbers()


@pytest.fixture
def total(store):
    data = AttemptData({"numbers": store}, {})
    return lambda: data.query("select sum(n) as total from numbers")[0]["total"]


def test_a_dataset_is_read_again_only_when_it_has_changed(store, total):
    assert (total(), total(), store.loads) == (1, 1, 1)
    store.held = [2]
    assert (total(), total(), store.loads) == (2, 2, 2)


def test_a_change_during_the_read_shows_in_the_next_query(store, total):
    store.arriving = [2]
    assert (total(), total()) == (1, 3)


def test_a_large_dataset_is_not_kept(store, total, monkeypatch):
    monkeypatch.setattr(datasets, "_MOST_KEPT_BYTES", 1)
    assert (total(), total(), store.loads) == (1, 1, 2)


def test_a_dataset_that_breaks_fails_with_the_readers_reason(store, total):
    def raising(error):
        def fail():
            raise error

        return fail

    total()
    store.version, store.arrow = raising(ServiceError("refused")), raising(UnreadableError("a broken view"))
    with pytest.raises(UnreadableError, match="a broken view"):
        total()
