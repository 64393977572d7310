"""The demo through more data, stops, restarts and a reset. Each test, or class, leaves it verifying."""

import base64
import hashlib
import json
import os
import signal
import socket
import subprocess
import sys
from datetime import date
from decimal import Decimal

import pytest

from tests.stack.queries import failures, processes, sizes, states, status

pytestmark = pytest.mark.disruptive

ORDER = {
    "order_id": "H-1",
    "customer_email": "ann@example.com",
    "item": "mug",
    "price": 1.5,
    "supplier": "Nord",
    "bid_time": "2025-03-01T09:00:00Z",
}
NO_OBJECTS = [b'{"order_id": "\xff\xfe"}', None, json.dumps([ORDER]).encode()]
BAD_OBJECTS = [ORDER | {"bid_time": "9999-12-31T23:59:59Z"}, ORDER | {"item": "x" * 900_000}]
OWN_ORDERS = """\
order_id,customer_email,item,price,supplier,bid_time
A-1,ann@example.com,mug,12.50,Café Nord,2025-03-01 09:00:01
A-2,ann@example.com,tray,0.10,Café Nord,2025-03-01 09:00:04
A-3,bob@example.com,mug,0.20,Café Nord,2025-03-01 09:00:05
A-4,bob@example.com,"lamp, tall",1259.99,Eastgate,2025-03-01 23:59:59
A-5,cyd@example.com,rug,40,Eastgate,2025-03-02 00:00:00
"""


def test_more_records_make_the_summary_stale_until_it_is_run(lab, send):
    """Hostile ones go first, so the orders behind them show that no job is stuck on them."""
    before = sizes(lab)
    hostile = [*NO_OBJECTS, *(json.dumps(each).encode() for each in BAD_OBJECTS)]
    places = [send("orders", value=value, key=b"hostile", partition=0).offset for value in hostile]
    lab.produce(orders=40, seed=7)

    failed = failures(lab.verify())
    assert failed.keys() == {"pipeline.supplier-summary", "data.summary"}
    assert "is stale" in failed["pipeline.supplier-summary"]
    assert "`lab run supplier-summary`" in failed["pipeline.supplier-summary"]
    lab.run("supplier-summary")
    lab.assert_verified()

    after = sizes(lab)
    grown = {name: after[name] - before[name] for name in ("orders", "archive", "lake", "rejected")}
    assert grown == {"orders": 45, "archive": 45, "lake": 40, "rejected": 5}
    lines = [json.loads(line) for line in lab.data.lines("archive")]
    archived = {line.pop("_kafka")["offset"]: line for line in lines if line["_kafka"]["key"] == "hostile"}
    raw = [{"_raw": value and base64.b64encode(value).decode()} for value in NO_OBJECTS]
    assert [archived[offset] for offset in places] == [*raw, *BAD_OBJECTS]


def test_stopped_jobs_are_aborted_and_keep_their_edges(lab):
    before, stopped = lab.graph(), ("archive-orders", "supplier-stats")
    lab.stop(*stopped)
    try:
        found, graph, failed = states(lab), lab.graph(), failures(lab.verify())
    finally:
        lab.up()
    assert [found[name] for name in (*stopped, "ingest-orders")] == ["ABORTED", "ABORTED", "RUNNING"]
    assert (graph.edges, graph.column_edges) == (before.edges, before.column_edges)
    assert failed.keys() == {f"{kind}.{name}" for kind in ("pipeline", "lineage.state") for name in stopped}


@pytest.fixture(scope="class")
def before_down(lab):
    """Takes the lab down with work left to do, and gives what it held then."""
    lab.produce(orders=10)
    held = {"status": status(lab), "orders": sizes(lab)["orders"], "graph": lab.graph()}
    lab.down()
    yield held
    lab.up()


@pytest.mark.usefixtures("before_down")
class TestAfterDown:
    def test_nothing_runs_and_verify_exits_3(self, lab):
        assert processes(lab) == set()
        assert {each["state"] for each in status(lab)["services"].values()} == {"stopped"}
        assert "lab up" in lab.cli("verify", exit_code=3).stderr

    def test_ctrl_c_during_up_exits_130_and_down_leaves_no_process(self, lab):
        with subprocess.Popen(
            [sys.executable, "-m", "lab", "up"],
            env=os.environ | {"LAB_HOME": str(lab.home)},
            stderr=subprocess.PIPE,
            text=True,
            # A suite that runs in the background hands down an ignored SIGINT.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
        ) as up:
            assert any("is ready" in line for line in up.stderr)
            up.send_signal(signal.SIGINT)
            assert "Traceback" not in up.stderr.read()
        assert up.returncode == 130
        assert any(each["state"] != "stopped" for each in status(lab)["services"].values())
        lab.down()
        assert processes(lab) == set()

    def test_up_carries_on_with_its_ports_taken_and_a_dead_proxy(self, lab, before_down):
        urls = {
            name: before_down["status"]["services"][name]["url"] for name in ("kafka", "catalog", "minio")
        }
        ports = {name: int(url.rpartition(":")[2]) for name, url in urls.items()}
        with (
            socket.create_server(("127.0.0.1", ports["kafka"])),
            socket.create_server(("127.0.0.1", ports["catalog"])),
            socket.socket() as dead,
        ):
            dead.bind(("127.0.0.1", 0))
            names = ("http_proxy", "https_proxy", "all_proxy")
            proxies = dict.fromkeys(names, f"http://127.0.0.1:{dead.getsockname()[1]}") | {"no_proxy": ""}
            said = lab.cli("up", env=proxies | {name.upper(): url for name, url in proxies.items()}).stderr
        assert f"Port {ports['kafka']} is taken" in said
        assert "Running supplier-summary" in said
        now = status(lab)["services"]
        assert [name for name, url in urls.items() if now[name]["url"] == url] == ["minio"]
        assert sizes(lab)["orders"] == before_down["orders"]
        assert lab.graph() == before_down["graph"]


def test_reset_empties_a_spoilt_lab_and_a_small_file_gives_these_totals(lab, send, tmp_path):
    late = next(
        each.value for each in lab.data.records("rejected") if json.loads(each.value)["reason"] == "late"
    )
    order = json.loads(json.loads(late)["payload"]) | {"price": 98765.43}
    send("orders-rejected", value=json.dumps({"payload": json.dumps(order), "reason": "late"}).encode())
    assert failures(lab.verify()).keys() == {"data.rejected"}

    kafka = status(lab)["services"]["kafka"]
    file = tmp_path / "own orders.csv"
    file.write_text(OWN_ORDERS, "utf-8")
    lab.cli("reset")
    try:
        assert set(sizes(lab).values()) == {0}
        assert (lab.events(), lab.graph().jobs, lab.graph().datasets) == ([], (), ())
        assert status(lab)["services"]["kafka"] == kafka
    finally:
        lab.up(input=file)

    assert sorted(tuple(row.values()) for row in lab.data.rows("summary")) == [
        ("Café Nord", date(2025, 3, 1), 3, 2, Decimal("12.80")),
        ("Eastgate", date(2025, 3, 1), 1, 1, Decimal("1259.99")),
        ("Eastgate", date(2025, 3, 2), 1, 1, Decimal("40.00")),
    ]
    last = {each.key: json.loads(each.value, parse_float=Decimal) for each in lab.data.records("stats")}
    assert sorted(
        (w["window_start"], w["supplier"], w["order_count"], w["total_price"]) for w in last.values()
    ) == [
        ("2025-03-01T09:00:00Z", "Café Nord", 2, Decimal("12.60")),
        ("2025-03-01T09:00:05Z", "Café Nord", 1, Decimal("0.20")),
        ("2025-03-01T23:59:55Z", "Eastgate", 1, Decimal("1259.99")),
        ("2025-03-02T00:00:00Z", "Eastgate", 1, Decimal("40")),
    ]
    hashes = {row["order_id"]: row["customer_hash"] for row in lab.data.rows("lake")}
    assert hashes["A-5"] == hashlib.sha256(b"cyd@example.com").hexdigest()

    file.write_text(OWN_ORDERS.replace("A-", "B-", 4), "utf-8")
    assert "'A-5'" in lab.cli("produce", "--input", file, exit_code=2).stderr
    counts = sizes(lab)
    assert [counts[name] for name in ("orders", "archive", "lake", "rejected")] == [5, 5, 5, 0]
    lab.assert_verified()
