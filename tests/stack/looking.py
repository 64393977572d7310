"""What the end-to-end tests ask of a lab."""

import contextlib
import json

import psutil


def failures(verdict):
    return {check.name: check.detail for check in verdict.checks if check.status == "failed"}


def status(lab):
    return json.loads(lab.cli("status", "--json").stdout)


def states(lab):
    return {job.name: job.state for job in lab.graph().jobs}


def sizes(lab):
    data = lab.data
    return {
        **{name: len(list(data.records(name))) for name in ("orders", "stats", "rejected")},
        **{name: len(list(data.rows(name))) for name in ("lake", "summary")},
        "archive": len(list(data.lines("archive"))),
    }


def processes(lab):
    """Found by the LAB_HOME that they inherit, so without trusting the lab's own records."""
    found = set()
    for process in psutil.process_iter():
        with contextlib.suppress(psutil.Error):
            if process.environ().get("LAB_HOME") == str(lab.home):
                found |= {process, *process.children(recursive=True)}
    return found
