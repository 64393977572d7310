import pytest

from benchmarks.recovery import strike
from tests.stack.looking import states, status


@pytest.mark.disruptive
def test_every_server_killed_at_once_loses_and_doubles_nothing(lab):
    recovery = strike(lab, list(status(lab)["services"]))
    assert recovery.in_flight > 0
    assert (recovery.lost_or_doubled, recovery.events_lost) == (0, 0)
    assert states(lab)["ingest-orders"] == "RUNNING"
    assert "FAILED" in lab.cli("history", "ingest-orders").stdout
