"""How many events a second the journal stores durably, and how many a Marquez takes of the same events.

    python benchmarks/journal.py [--events 5000] [--writers 8] [--marquez URL]

The Marquez must be one whose data does not matter. The store goes in the temporary folder: set TMPDIR
to a folder on the disk that is to be measured.
"""

import argparse
import http.client
import json
import statistics
import subprocess
import sys
import tempfile
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import urlsplit

import psutil

from lab.components.marquez.form import marquez_form
from lab.journal.client import JournalClient

_FIELDS = [{"name": f"column_{number}", "type": "string"} for number in range(20)]
_MARQUEZ_EVENTS = 200


def _event(number: int) -> bytes:
    """A finished run that copies 20 columns: about 5 kB."""
    source = {"namespace": "benchmark", "name": f"source_{number % 50}"}
    columns = {field["name"]: {"inputFields": [source | {"field": field["name"]}]} for field in _FIELDS}
    facets = {"schema": {"fields": _FIELDS}, "columnLineage": {"fields": columns}}
    event = {
        "eventType": "COMPLETE",
        "eventTime": f"2025-01-01T00:00:00.{number % 10**6:06}Z",
        "run": {"runId": str(uuid.uuid4())},
        "job": {"namespace": "benchmark", "name": f"job_{number % 50}"},
        "inputs": [source | {"facets": {"schema": {"fields": _FIELDS}}}],
        "outputs": [{"namespace": "benchmark", "name": f"target_{number % 50}", "facets": facets}],
    }
    return json.dumps(marquez_form(event)).encode()


def _rate(url: str, bodies: list[bytes], writers: int) -> float:
    """Each writer waits for one answer before it sends its next event."""

    def write(share: list[bytes]) -> None:
        connection = http.client.HTTPConnection(urlsplit(url).netloc, timeout=120)
        for body in share:
            connection.request("POST", "/api/v1/lineage", body, {"Content-Type": "application/json"})
            response = connection.getresponse()
            response.read()
            if response.status != 201:
                raise SystemExit(f"{url} answered {response.status}")
        connection.close()

    start = time.perf_counter()
    with ThreadPoolExecutor(writers) as pool:
        list(pool.map(write, [bodies[writer::writers] for writer in range(writers)]))
    return len(bodies) / (time.perf_counter() - start)


def _journal(bodies: list[bytes], writers: int) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "lab.web", "--port", "0", "--store", str(Path(folder, "journal.db"))]
        start = time.perf_counter()
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                assert server.stdout
                client = JournalClient(server.stdout.readline().split()[-1])
                client.status()
                start_s = time.perf_counter() - start
                process = psutil.Process(server.pid)
                idle_s = sum(process.cpu_times()[:2])
                rate = _rate(client.url, bodies, writers)
                cpu_ms = 1000 * (sum(process.cpu_times()[:2]) - idle_s) / len(bodies)
                if client.status().events != len(bodies):
                    raise SystemExit("The journal has lost events.")
            finally:
                server.terminate()
    return {"start_seconds": start_s, "events_per_second": rate, "cpu_ms_per_event": cpu_ms}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--events", type=int, default=5000)
    parser.add_argument("--writers", type=int, default=8)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--marquez", metavar="URL")
    options = parser.parse_args()
    bodies = [_event(number) for number in range(options.events)]
    runs = [_journal(bodies, options.writers) for _ in range(options.repeats)]
    result = {
        "event_bytes": len(bodies[0]),
        "writers": options.writers,
        "journal": {key: round(statistics.median(run[key] for run in runs), 2) for key in runs[0]},
    }
    if options.marquez:
        rate = _rate(options.marquez, bodies[:_MARQUEZ_EVENTS], options.writers)
        result["marquez"] = {"events_per_second": round(rate, 1)}
    print(json.dumps(result, indent=2))


if __name__ == "__main__":
    main()
