"""What a long history costs the journal: its restart, its page and its memory.

    python benchmarks/journal_age.py [--events 500000] [--jobs 200]

The history is written as a store of format 1, so the first start also migrates and compacts it.
It counts as relayed. The restart is timed until one more event has reached a stand-in for Marquez.
"""

import argparse
import hashlib
import json
import sqlite3
import subprocess
import sys
import tempfile
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import httpx
import psutil

_FIELDS = [{"name": f"column_{number}", "type": "string"} for number in range(5)]
_FORMAT_1 = f"""
CREATE TABLE address_maps (id INTEGER PRIMARY KEY, addresses BLOB NOT NULL);
CREATE TABLE events (sequence INTEGER PRIMARY KEY, address_map INTEGER NOT NULL, body BLOB NOT NULL);
CREATE TABLE refusals (sequence INTEGER PRIMARY KEY, reason TEXT NOT NULL);
CREATE TABLE relay (sequence INTEGER NOT NULL);
INSERT INTO address_maps VALUES (1, '{{}}');
PRAGMA application_id = {int.from_bytes(b"OLJN")};
PRAGMA user_version = 1;
"""


def _event(number: int, jobs: int) -> bytes:
    """The jobs form chains of ten. Each run sends a START, and a COMPLETE with five columns' lineage."""
    run, has_ended = divmod(number, 2)
    job = run % jobs
    source: dict[str, object] = {
        "namespace": "benchmark",
        "name": f"table_{job - 1}" if job % 10 else f"source_{job}",
    }
    target: dict[str, object] = {"namespace": "benchmark", "name": f"table_{job}"}
    if has_ended:
        columns = {each["name"]: {"inputFields": [source | {"field": each["name"]}]} for each in _FIELDS}
        source |= {"facets": {"schema": {"fields": _FIELDS}}}
        target |= {
            "facets": {"schema": {"fields": _FIELDS}, "columnLineage": {"fields": columns}},
            "outputFacets": {"outputStatistics": {"rowCount": run}},
        }
    event = {
        "eventType": "COMPLETE" if has_ended else "START",
        "eventTime": (datetime(2025, 1, 1, tzinfo=UTC) + timedelta(seconds=number)).isoformat(),
        "producer": "urn:benchmark",
        "run": {"runId": str(uuid.UUID(int=run))},
        "job": {"namespace": "benchmark", "name": f"job_{job}"},
        "inputs": [source],
        "outputs": [target],
    }
    return json.dumps(event).encode()


def _digest(store: Path, events: int) -> str:
    digest = hashlib.sha256()
    with closing(sqlite3.connect(store)) as db:
        for (body,) in db.execute("SELECT body FROM events WHERE sequence <= ? ORDER BY sequence", (events,)):
            digest.update(body)
    return digest.hexdigest()


class _Target(BaseHTTPRequestHandler):
    reached = threading.Event()

    def do_GET(self) -> None:
        self._answer(200, b'{"namespaces": []}')

    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["Content-Length"]))
        self._answer(201, b"")
        self.reached.set()

    def _answer(self, status: int, body: bytes) -> None:
        self.send_response_only(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


@contextmanager
def _journal(store: Path, *options: str) -> Iterator[tuple[httpx.Client, psutil.Process]]:
    command = [sys.executable, "-m", "lab.web", "--port", "0", "--store", str(store), *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            url = server.stdout.readline().split()[-1]
            with httpx.Client(base_url=url, trust_env=False, verify=False, timeout=3600) as client:
                yield client, psutil.Process(server.pid)
        finally:
            server.terminate()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--events", type=int, default=500_000)
    parser.add_argument("--jobs", type=int, default=200)
    options = parser.parse_args()
    results = {}

    def note(name: str, process: psutil.Process, start_s: float, cpu_s: float = 0) -> None:
        results[name] = {
            "seconds": round(time.perf_counter() - start_s, 2),
            "cpu_seconds": round(sum(process.cpu_times()[:2]) - cpu_s, 2),
            "resident_mb": round(process.memory_info().rss / 1e6),
        }

    with tempfile.TemporaryDirectory() as folder, HTTPServer(("127.0.0.1", 0), _Target) as target:
        threading.Thread(target=target.serve_forever, daemon=True).start()
        store = Path(folder, "journal.db")
        with closing(sqlite3.connect(store)) as db, db:
            db.executescript(_FORMAT_1)
            db.execute("INSERT INTO relay VALUES (?)", (options.events,))
            rows = ((_event(number, options.jobs),) for number in range(options.events))
            db.executemany("INSERT INTO events (address_map, body) VALUES (1, ?)", rows)
        written = _digest(store, options.events)

        start_s = time.perf_counter()
        with _journal(store) as (client, process):
            client.get("/internal/status").raise_for_status()
            note("migration", process, start_s)

        start_s = time.perf_counter()
        with _journal(store, "--forward", f"http://127.0.0.1:{target.server_port}") as (client, process):
            client.post("/api/v1/lineage", content=_event(options.events, options.jobs)).raise_for_status()
            if not _Target.reached.wait(600):
                raise SystemExit("The journal does not relay.")
            client.get("/internal/status").raise_for_status()
            note("restart_until_relayed", process, start_s)
            start_s, cpu_s = time.perf_counter(), sum(process.cpu_times()[:2])
            client.get("/").raise_for_status()
            note("first_page", process, start_s, cpu_s)
            nodes = client.get("/internal/page").json()["nodes"]
        target.shutdown()
        if _digest(store, options.events) != written:
            raise SystemExit("The migration has changed events.")
        if sum(node["eventCount"] for node in nodes) != options.events + 1:
            raise SystemExit("The page does not count every event.")
    print(json.dumps(results, indent=2))


if __name__ == "__main__":
    main()
