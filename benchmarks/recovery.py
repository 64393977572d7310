"""`make recovery`: kill each server while orders flow, mend the lab with `lab up`, and verify."""

import argparse
import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path

from lab.testing import Lab
from lab.waiting import NotYet, wait_for

_ORDERS, _RATE = 600, 100


@dataclass(frozen=True)
class Recovery:
    # On the topic and not in the table, of the batch that was under way.
    in_flight: int
    seconds: float
    # Of the topic against what was ordered; the lab's checks compare every other store with the topic.
    lost_or_doubled: int
    events_lost: int


def _services(lab: Lab) -> dict[str, dict[str, object]]:
    return dict(json.loads(lab.cli("status", "--json").stdout)["services"])


def _kill(service: dict[str, object]) -> None:
    if pid := service.get("pid"):
        os.kill(int(str(pid)), signal.SIGKILL)
    else:
        subprocess.run(["docker", "kill", str(service["container"])], check=True, capture_output=True)


def strike(lab: Lab, victims: list[str]) -> Recovery:
    """Raises unless `lab status` shows the victims dead, and `lab up` then passes every check."""
    services, events, data = _services(lab), lab.events(), lab.data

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
    data, kept = lab.data, lab.events()[: len(events)]
    lost = sum(1 for was, now in zip_longest(events, kept) if was != now)
    return Recovery(in_flight, seconds, abs(on_topic() - before - _ORDERS), lost)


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
        print("| Killed | In flight | Seconds until verified | Records lost or doubled | Events lost |")
        print("|---|---|---|---|---|", flush=True)
        for fault in options.faults or [*names, "all"]:
            found = strike(lab, names if fault == "all" else [fault])
            cells = (fault, found.in_flight, round(found.seconds), found.lost_or_doubled, found.events_lost)
            print(f"| {' | '.join(map(str, cells))} |", flush=True)


if __name__ == "__main__":
    main()
