"""What the journal sent to a real Marquez, and what that Marquez then answered."""

import json
from contextlib import contextmanager
from pathlib import Path

import httpx

from lab.components.marquez.form import marquez_form
from lab.lineage.readers.reading import read_lineage
from tests.journal.servers import drained, http_server, journal_at
from tests.marquez.scenarios import SCENARIOS

FOLDER = Path(__file__).parent / "recordings"


def read_lines(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def write_lines(path, documents):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(each, separators=(",", ":")) + "\n" for each in documents))


def received(name):
    if name == "scenarios":
        return [event for scenario in SCENARIOS.values() for event in scenario.events]
    if name == "direct":
        # Fed directly, Marquez refuses the first event of the one, and is broken by that of the other.
        unfit = ("times_and_types_that_marquez_cannot_read", "damaging_event_in_between")
        return [event for key, scenario in SCENARIOS.items() if key not in unfit for event in scenario.events]
    return read_lines(FOLDER / name / "received.jsonl")


def addresses(name):
    path = FOLDER / name / "addresses.json"
    return json.loads(path.read_text()) if path.exists() else {}


def relay(events, url, folder, addresses=None):
    """Post the events to a journal that forwards to `url`; return its status and its repaired events."""
    with journal_at(folder / "journal.db", forward=url, addresses=addresses or {}) as journal:
        for event in events:
            journal.post(event)
        return drained(journal), list(journal.events())


def post_directly(events, url):
    """Send the events as an emitter that keeps to the specification would, with no journal in between."""
    with httpx.Client(trust_env=False, verify=False, timeout=60) as client:
        return [client.post(f"{url}/api/v1/lineage", json=marquez_form(each)).status_code for each in events]


def stated_graph(url):
    """The graph in which `private` is checked."""
    return read_lineage([url]).stated_index.graph


@contextmanager
def replaying(name):
    """Serve the recorded responses. Any other request gets a status that the reader does not forgive."""
    responses = {each["request"]: each for each in read_lines(FOLDER / name / "responses.jsonl")}

    def answer(method, path, headers, body):
        return (responses[path]["status"], responses[path]["body"]) if path in responses else (501, path)

    with http_server(answer) as url:
        yield url
