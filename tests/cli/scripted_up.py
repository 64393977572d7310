"""The `lab` program, with a scripted run in place of a lab. It halts for a line on standard input."""

import sys
from types import SimpleNamespace

from lab.cli import progress as lines
from lab.cli.commands import up
from lab.cli.main import main
from lab.core.checks import Check, Verdict
from lab.core.errors import ServiceError
from lab.core.waiting import wait_for
from lab.lineage.model.graph import Graph

JOB = "[/red]:smile:"


def run(settings, options, batch, progress, run):
    progress.status("server", "kafka", "starting")
    progress.status("job", JOB, "waiting")
    progress.downloading(expected_bytes=4_000_000, received_bytes=1_000_000)
    progress.warn("Port [bold]1 is taken.")
    if wait_for("kafka to answer", input, timeout_s=1) == "fail":
        raise ServiceError("kafka has died.", "Read its log.")
    progress.say("kafka is ready")
    progress.status("server", "kafka", "ready")
    progress.say(f"Running {JOB}")
    progress.say("\x1b[32mThe batch\x1b[0m is ready")
    print("A check says [/this]", file=sys.stderr)
    progress.status("job", JOB, "done")
    progress.say("Verifying")
    checks = tuple(Check(f"pipeline.{name}", "passed", "is up to date") for name in "ab")
    return SimpleNamespace(verdict=Verdict("journal", checks), graph=Graph())


if __name__ == "__main__":
    lines._LONGEST_SILENCE_S = float(sys.argv.pop(1))
    up.bring_up = run
    up.Home = lambda path: SimpleNamespace(state="")
    up.addresses_text = str
    main()
