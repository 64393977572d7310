"""Record the requests that the journal relays to a real Marquez, and that Marquez's responses.

    python -m tests.marquez.record NAME [--events FILE [--address FROM=TO]...] [--url URL]

NAME is a folder in tests/marquez/recordings; `direct` holds the scenarios as sent with no journal.
FILE holds events as the journal received them, as JSON Lines,
and replaces the folder's. URL is an empty Marquez 0.50.0; without it, one is started from LAB_MARQUEZ_JAR.
"""

import argparse
import json
import os
import tempfile
from pathlib import Path

import httpx

from lab.lineage.readers.marquez import column_view, read_graph, read_history
from tests.journal.servers import http_server
from tests.marquez.real import real_marquez
from tests.marquez.recordings import (
    FOLDER,
    addresses,
    post_directly,
    read_lines,
    received,
    relay,
    write_lines,
)


def record(name, url):
    if read_graph(url).jobs:
        raise SystemExit(f"{url} already has jobs. Record from an empty Marquez.")
    requests, responses = [], {}
    with httpx.Client(base_url=url, trust_env=False, timeout=60) as marquez:

        def pass_on(method, path, headers, body):
            response = marquez.request(
                method, path, content=body, headers={"Content-Type": "application/json"}
            )
            document = response.json() if response.content else None
            if method == "POST":
                requests.append(json.loads(body))
                assert response.status_code == 201, response.text
            else:
                responses[path] = {"request": path, "status": response.status_code, "body": document}
            return response.status_code, document

        with http_server(pass_on) as proxy, tempfile.TemporaryDirectory() as folder:
            if name == "direct":
                post_directly(received(name), proxy)
            else:
                relay(received(name), proxy, Path(folder), addresses(name))
            graph = read_graph(proxy)
            list(read_history(proxy))
            for dataset in {edge.target.dataset for edge in graph.column_edges if name != "direct"}:
                column_view(proxy, dataset)
            # Which jobs the reader asks about depends on which of its threads is answered first.
            asked = httpx.URL(next(path for path in responses if path.startswith("/api/v1/lineage?")))
            for job in graph.jobs:
                httpx.get(
                    proxy + str(asked.copy_set_param("nodeId", f"job:{job.namespace}:{job.name}")),
                    trust_env=False,
                )
    if name != "direct":
        write_lines(FOLDER / name / "requests.jsonl", requests)
    write_lines(FOLDER / name / "responses.jsonl", [responses[path] for path in sorted(responses)])
    print(f"Recorded {len(requests)} requests and {len(responses)} responses in {FOLDER / name}")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("name")
    parser.add_argument("--events", type=Path, metavar="FILE")
    parser.add_argument("--address", action="append", default=[], metavar="FROM=TO")
    parser.add_argument("--url")
    options = parser.parse_args()
    if not options.url and not os.environ.get("LAB_MARQUEZ_JAR"):
        parser.error("give --url, or set LAB_MARQUEZ_JAR")
    if options.events:
        write_lines(FOLDER / options.name / "received.jsonl", read_lines(options.events))
        write_lines(
            FOLDER / options.name / "addresses.json", [dict(each.split("=") for each in options.address)]
        )
    if options.url:
        record(options.name, options.url)
    else:
        with real_marquez(os.environ["LAB_MARQUEZ_JAR"]) as marquez:
            record(options.name, marquez.url)


if __name__ == "__main__":
    main()
