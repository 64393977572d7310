"""What the end-to-end tests ask of a lab."""

import json

from benchmarks.fresh_starts import processes_of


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
    return processes_of(lab.home)
