"""`make recovery`: kill each server while orders flow, mend the lab with `lab up`, and verify."""

import argparse
import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path

from lab.components import BACKEND
from lab.core.waiting import NotYet, wait_for
from lab.journal.client import JournalClient
from lab.journal.documents import Document, time_of, type_of
from lab.journal.memory import Memory
from lab.journal.repairs import repair
from lab.journal.store import Received
from lab.lifecycle.home import Home
from lab.lifecycle.lineage import await_relay
from lab.lineage.readers.marquez.views import read_events
from lab.testing import Lab

_ORDERS, _RATE = 600, 100
_HEADINGS = (
    *("Killed", "Records in flight", "Seconds until verified"),
    *("Records lost or doubled", "Events lost or doubled", "Sent to Marquez again"),
)


@dataclass(frozen=True)
class Recovery:
    # On the topic and not in the table, of the batch that was under way.
    in_flight: int
    seconds: float
    # The topic's ids against those that were ordered. The lab's checks compare the other stores with it.
    lost_or_doubled: int
    # Acknowledged before the kill and no longer in the journal, or in the journal and not in Marquez.
    events_lost: int
    events_doubled: int
    # Sent again because the kill cut off Marquez's answer. That changes nothing but its list of raw events.
    events_resent: int


def _services(lab: Lab) -> dict[str, dict[str, object]]:
    return dict(json.loads(lab.cli("status", "--json").stdout)["services"])


def _kill(service: dict[str, object]) -> None:
    if pid := service.get("pid"):
        os.kill(int(str(pid)), signal.SIGKILL)
    else:
        subprocess.run(["docker", "kill", str(service["container"])], check=True, capture_output=True)


def _relayed_amiss(lab: Lab) -> tuple[int, int]:
    """How many of the run events that the journal owes Marquez it lacks, and how many it has too often."""
    endpoints = Home(lab.home).state.own_endpoints
    marquez = endpoints.url("marquez")
    if not marquez:
        return 0, 0

    def tally(events: Iterable[Document]) -> Counter[object]:
        runs = (each for each in events if each.get("run"))
        return Counter((each["run"]["runId"], type_of(each), time_of(each).timestamp()) for each in runs)

    def owed() -> Counter[object]:
        memory, requests = Memory(), list[Document]()
        for sequence, event in enumerate(JournalClient(endpoints.journal).portable_events(), start=1):
            outcome = repair(Received(sequence, json.dumps(event).encode(), {}), memory, BACKEND)
            memory.update(outcome.learned)
            requests += outcome.requests
        return tally(requests)

    # Heartbeats go on, so Marquez is read between two looks at the journal.
    earlier = owed()
    await_relay(endpoints.journal)
    stored = tally(read_events(marquez))
    return (earlier - stored).total(), (stored - owed()).total()


def _repeats(events: list[Document]) -> int:
    return len(events) - len({json.dumps(each) for each in events})


def ids_amiss(wanted: Counter[bytes | None], found: Counter[bytes | None]) -> int:
    """Count the ids that are lost and those that are doubled. In a total, one would hide the other."""
    return (wanted - found).total() + (found - wanted).total()


def _ids(lab: Lab) -> Counter[bytes | None]:
    return Counter(record.key for record in lab.data.records("orders"))


def strike(lab: Lab, victims: list[str]) -> Recovery:
    """Raises unless `lab status` shows the victims dead, and `lab up` then passes every check."""
    services, events, ids, data = _services(lab), lab.events(), _ids(lab), lab.data
    _, resent_before = _relayed_amiss(lab)

    def on_topic() -> int:
        return sum(1 for _ in data.records("orders"))

    def flowing() -> None:
        if on_topic() < before + _RATE:
            raise NotYet

    def shown_dead() -> None:
        if any(each["state"] != "dead" for name, each in _services(lab).items() if name in victims):
            raise NotYet

    before, stored_before = on_topic(), sum(1 for _ in data.rows("lake"))
    command = [sys.executable, "-m", "lab", "produce", "--orders", str(_ORDERS), "--rate", str(_RATE)]
    with subprocess.Popen(command, env=os.environ | {"LAB_HOME": str(lab.home)}, stderr=subprocess.DEVNULL):
        wait_for("orders to flow", flowing, timeout_s=60)
        stored = sum(1 for _ in data.rows("lake")) - stored_before
        in_flight = on_topic() - before - stored
        for name in victims:
            _kill(services[name])
        struck = time.monotonic()
        wait_for("lab status to show it", shown_dead, timeout_s=30)
        lab.up()
        seconds = time.monotonic() - struck
    # The demo's generator numbers a batch's orders after the size of the topic before it.
    ids.update(f"ord-{before}-{index:06d}".encode() for index in range(_ORDERS))
    kept = lab.events()
    lost = sum(1 for was, now in zip_longest(events, kept[: len(events)]) if was != now)
    not_relayed, resent = _relayed_amiss(lab)
    return Recovery(
        in_flight,
        seconds,
        lost_or_doubled=ids_amiss(ids, _ids(lab)),
        events_lost=lost + not_relayed,
        events_doubled=_repeats(kept) - _repeats(events),
        events_resent=resent - resent_before,
    )


def _row(cells: Iterable[object]) -> str:
    return f"| {' | '.join(map(str, cells))} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runtime", choices=["native", "compose"], default="native")
    parser.add_argument(
        "faults", nargs="*", help="servers' names, or `all` for all at once; by default each, then all"
    )
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, Lab(Path(folder, "home"), runtime=options.runtime) as lab:
        lab.up()
        names = list(_services(lab))
        if unknown := set(options.faults) - {*names, "all"}:
            parser.error(f"this lab has no {', '.join(sorted(unknown))}; it has {', '.join(names)}")
        print(f"Lineage is in {Home(lab.home).state.lineage}.\n")
        print(_row(_HEADINGS), _row(["---"] * len(_HEADINGS)), sep="\n", flush=True)
        harmed = False
        for fault in options.faults or [*names, "all"]:
            found = strike(lab, names if fault == "all" else [fault])
            harm = (found.lost_or_doubled, found.events_lost + found.events_doubled)
            print(
                _row([fault, found.in_flight, round(found.seconds), *harm, found.events_resent]), flush=True
            )
            harmed |= any(harm)
    sys.exit(harmed)


if __name__ == "__main__":
    main()
