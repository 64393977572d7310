"""A real demo project is renamed while it runs, and then its TaskManager hangs."""

import os
import signal
from collections import Counter

import pytest

from lab.testing import Lab
from tests.stack.queries import processes, status


@pytest.mark.stack
@pytest.mark.extended
def test_a_project_survives_a_move_and_a_hung_taskmanager(tmp_path):
    Lab(tmp_path / "unused").cli("init", tmp_path / "before")
    first = Lab(
        tmp_path / "before/.lab", file=tmp_path / "before/lab.yaml", runtime="native", lineage="journal"
    )
    with first, Lab(tmp_path / "after/.lab") as lab:
        first.up(orders=50)
        events = first.events()
        first.produce(orders=30)
        (tmp_path / "before").rename(tmp_path / "after")
        lab.up()
        assert processes(first) == set()
        assert not first.home.exists()

        os.kill(status(lab)["services"]["flink-taskmanager"]["pid"], signal.SIGSTOP)
        lab.produce(orders=20)
        assert "flink-taskmanager is running, but does not answer" in lab.cli("verify", exit_code=3).stderr
        assert status(lab)["services"]["flink-taskmanager"]["state"] == "unresponsive"
        lab.up()

        ordered = Counter(each.key.decode() for each in lab.data.records("orders"))
        assert (len(ordered), ordered.total()) == (100, 100)
        assert Counter(row["order_id"] for row in lab.data.rows("lake")) == ordered
        assert sum(1 for _ in lab.data.lines("archive")) == 100
        assert lab.events()[: len(events)] == events
