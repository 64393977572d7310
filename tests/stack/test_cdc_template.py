"""`lab init --template cdc`, on real servers. Its own data checks compare every row with the source's."""

import os
import signal
from contextlib import contextmanager

import pytest

from lab.lineage.model.index import Index
from lab.testing import Lab
from tests.stack.queries import failures, status

pytestmark = pytest.mark.stack


@contextmanager
def started(tmp_path, runtime):
    folder = tmp_path / "my cdc"
    with Lab(tmp_path / "home", file=folder / "lab.yaml", runtime=runtime) as lab:
        lab.cli("init", folder, "--template", "cdc")
        assert {check.status for check in lab.up().checks} == {"passed"}
        yield lab


def assert_one_path_and_no_unknown_hop(lab):
    index = Index(lab.graph())
    assert [gap for job in index.jobs for gap in index.lineage(job).gaps()] == []
    said = lab.cli("trace", "lab.marts.revenue.revenue").stdout
    assert "lab.public.orders.amount  via capture-changes  [direct: identity]" in said


def changes(lab):
    counted = lab.data.query("select _cdc.op as op, count(*) as n from history group by op")
    return {row["op"]: row["n"] for row in counted}


def test_inserts_updates_and_deletes_reach_the_models_with_their_lineage(tmp_path):
    with started(tmp_path, "native") as lab:
        assert_one_path_and_no_unknown_hop(lab)
        counted = changes(lab)
        assert counted["I"] == 30 + 200 and counted["U"] and counted["D"]
        assert len(list(lab.data.rows("facts"))) == counted["I"] - counted["D"]


@pytest.mark.extended
def test_counts_stay_exact_over_down_and_kills(tmp_path):
    with started(tmp_path, "native") as lab:
        lab.produce(orders=50, seed=1)
        lab.down()
        lab.up()
        assert changes(lab)["I"] == 280
        lab.produce(orders=500, seed=2)
        for server in ("database", "connect", "schema-registry"):
            os.kill(status(lab)["services"][server]["pid"], signal.SIGKILL)
        lab.up()
        assert changes(lab)["I"] == 780
        assert_one_path_and_no_unknown_hop(lab)


@pytest.mark.extended
def test_the_drill_breaks_a_model_and_why_names_the_source_column(tmp_path):
    with started(tmp_path, "native") as lab:
        lab.cli("drill", "renamed-column")
        failed = failures(lab.verify())
        assert {"test.marts.not_null_revenue_revenue", "lineage.dataset.order_changes"} <= failed.keys()
        said = lab.cli("why", "lab.marts.revenue", exit_code=None).stdout
        assert "1. the schema of lab.public.orders changed: amount removed, total added" in said
        lab.cli("drill", "--undo")
        assert_one_path_and_no_unknown_hop(lab)
