"""A lab that the last release made carries on under this code."""

from collections import Counter

import pytest

from lab.testing import Lab
from tests.release.shapes import lost_keys
from tests.stack.queries import failures, processes

pytestmark = pytest.mark.stack


def batch(start, count):
    return Counter(f"ord-{start}-{index:06d}" for index in range(count))


def spark_runs(lab):
    runs = (each for each in lab.events() if "run" in each)
    return {each["run"]["runId"] for each in runs if each["job"]["name"].startswith("supplier_summary")}


@pytest.mark.parametrize(
    ("files", "left"),
    [
        ("project", "running"),
        ("demo", "stopped"),
        pytest.param("project", "stopped", marks=pytest.mark.extended),
        pytest.param("demo", "running", marks=pytest.mark.extended),
    ],
)
def test_a_released_home_carries_on_with_nothing_lost_or_doubled(released, current, tmp_path, files, left):
    """Batches of up to 50 orders have no malformed record, so every id must reach the table."""
    where = {"home": tmp_path / "home", "cwd": tmp_path}
    if files == "project":
        released.lab("init", "project", **where)
        where["cwd"] = tmp_path / "project"
    with Lab(where["home"]) as lab:
        said = {"up": released.json("up", "--runtime", "native", "--orders", "50", **where)}
        said |= {
            name: released.json(name, **where, exit_codes=(0, 1, 3)) for name in ("status", "env", "doctor")
        }
        events, runs, edges = lab.events(), spark_runs(lab), lab.graph().edges
        ordered = batch(0, 50)
        if left == "stopped":
            # At once, so that the jobs stop with these orders still to do.
            released.lab("produce", "--orders", "30", **where)
            released.lab("down", **where)
            ordered += batch(50, 30)

        now = {name: current.json(name, **where, exit_codes=(0, 1, 3)) for name in said}
        assert failures(lab.verify()) == {}
        assert lost_keys(said, now) == []
        assert {each["name"] for each in said["up"]["checks"]} <= {
            each["name"] for each in now["up"]["checks"]
        }
        if (files, left) == ("project", "running"):
            assert spark_runs(lab) == runs, "the upgrade alone reran the batch"

        lab.produce(orders=20)
        lab.up()
        ordered += batch(ordered.total(), 20)
        assert Counter(each.key.decode() for each in lab.data.records("orders")) == ordered
        assert Counter(row["order_id"] for row in lab.data.rows("lake")) == ordered
        assert sum(1 for _ in lab.data.lines("archive")) == ordered.total()
        assert lab.events()[: len(events)] == events
        assert lab.graph().edges == edges
    assert processes(lab) == set()
