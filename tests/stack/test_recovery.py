from collections import Counter

import pytest

from benchmarks.recovery import ids_amiss, strike
from tests.stack.queries import states, status


def test_a_lost_record_is_not_hidden_by_a_doubled_one():
    ordered = Counter([b"a", b"b"])
    assert (ids_amiss(ordered, Counter([b"a", b"a"])), ids_amiss(ordered, ordered)) == (2, 0)


@pytest.mark.disruptive
def test_every_server_killed_at_once_loses_and_doubles_nothing(lab):
    recovery = strike(lab, list(status(lab)["services"]))
    assert recovery.in_flight > 0
    assert (recovery.lost_or_doubled, recovery.events_lost, recovery.events_doubled) == (0, 0, 0)
    assert states(lab)["ingest-orders"] == "RUNNING"
    assert "FAILED" in lab.cli("history", "ingest-orders").stdout


@pytest.mark.disruptive
@pytest.mark.parametrize(
    "victim",
    [
        "flink-taskmanager",
        pytest.param("postgres", marks=pytest.mark.marquez),
        *(
            pytest.param(name, marks=pytest.mark.extended)
            for name in ("kafka", "flink-jobmanager", "journal")
        ),
    ],
)
def test_one_server_killed_loses_and_doubles_nothing(lab, victim):
    recovery = strike(lab, [victim])
    assert recovery.in_flight > 0
    assert (recovery.lost_or_doubled, recovery.events_lost, recovery.events_doubled) == (0, 0, 0)
