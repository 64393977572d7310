"""The life of a run, as a table."""

import itertools
from dataclasses import replace as changed

import pytest
from msgspec.structs import replace

from lab.core.engine import JobStatus
from lab.runs.record import Batch, Remembered, RunRecord
from lab.runs.transitions import Observed, Wanted, next_step

NEW = RunRecord("flink", "new", "code", "inputs", kind="pyflink", files={"a.sql": "1"})
STREAM, BATCH = Wanted("current", NEW, streaming=True), Wanted("current", NEW)
FOLLOW, STOPPED, REMOVED = Wanted("follow"), Wanted("stopped"), Wanted("removed")
NOTHING, DEAF = Observed(), Observed(journal_is_up=False)
RUNNING, FORGOTTEN = Observed(JobStatus("RUNNING")), Observed(JobStatus("UNKNOWN"))


def run(state="RUNNING", **changes):
    return replace(NEW, **{"id": "old", "state": state, "closed": state != "RUNNING"} | changes)


@pytest.mark.parametrize(
    ("last", "observed", "wanted", "action", "state"),
    [
        (None, NOTHING, BATCH, "start", "RUNNING"),
        (None, NOTHING, STOPPED, "done", None),
        (None, NOTHING, REMOVED, "done", None),
        # A job that runs.
        (run(), RUNNING, STREAM, "done", "RUNNING"),
        (run(), RUNNING, FOLLOW, "done", "RUNNING"),
        (run(), RUNNING, STOPPED, "stop", "ABORTED"),
        (run(), RUNNING, REMOVED, "stop", "ABORTED"),
        (run(), RUNNING, BATCH, "stop", "ABORTED"),
        (run(), RUNNING, Wanted("failed", error="again"), "record", "FAILED"),
        (run(definition="older"), RUNNING, STREAM, "stop", "ABORTED"),
        (run(files={"a.sql": "0"}), RUNNING, STREAM, "stop", "ABORTED"),
        (run(reported=False), RUNNING, STREAM, "stop", "ABORTED"),
        # A job that has ended since the lab last looked.
        (run(), Observed(JobStatus("COMPLETED")), STOPPED, "record", "COMPLETED"),
        (run(), Observed(JobStatus("FAILED", "why")), STREAM, "record", "FAILED"),
        (run(), Observed(JobStatus("ABORTED")), STREAM, "record", "ABORTED"),
        (run(), NOTHING, BATCH, "record", "ABORTED"),
        (run(), FORGOTTEN, STREAM, "record", "FAILED"),
        (run(), changed(FORGOTTEN, completed_in_lineage=True), STREAM, "record", "COMPLETED"),
        (run(), changed(RUNNING, server="restarted"), STREAM, "record", "FAILED"),
        (run(interrupted=True), Observed(server="restarted"), STREAM, "record", "ABORTED"),
        (run(), Observed(server="gone"), REMOVED, "record", "ABORTED"),
        # Lineage hears of an end before anything else happens.
        (run("FAILED", closed=False), NOTHING, REMOVED, "close", "FAILED"),
        (run("FAILED", closed=False), NOTHING, BATCH, "close", "FAILED"),
        (run("FAILED", closed=False), DEAF, FOLLOW, "done", "FAILED"),
        # A run that is over.
        (run("COMPLETED"), NOTHING, BATCH, "done", "COMPLETED"),
        (run("COMPLETED"), NOTHING, Wanted("again", NEW), "start", "RUNNING"),
        (run("COMPLETED", inputs="fewer"), NOTHING, BATCH, "start", "RUNNING"),
        (run("COMPLETED", inputs="fewer"), NOTHING, STREAM, "done", "COMPLETED"),
        (run("COMPLETED", definition="older"), NOTHING, STREAM, "start", "RUNNING"),
        (run("COMPLETED", files={}), NOTHING, BATCH, "start", "RUNNING"),
        (run("COMPLETED", files={"a.sql": "1", "b.sql": "2"}), NOTHING, BATCH, "start", "RUNNING"),
        (run("COMPLETED", reported=False), NOTHING, BATCH, "start", "RUNNING"),
        (run("FAILED"), NOTHING, BATCH, "start", "RUNNING"),
        (run("ABORTED"), NOTHING, STREAM, "start", "RUNNING"),
        (run("ABORTED", engine="connect"), NOTHING, STREAM, "forget", None),
        (run("ABORTED", kind="flink-jar"), NOTHING, STREAM, "forget", None),
        (run("ABORTED", kind=""), NOTHING, STREAM, "start", "RUNNING"),
        (run("ABORTED"), NOTHING, REMOVED, "unload", None),
        (run("ABORTED"), NOTHING, Wanted("forgotten"), "forget", None),
    ],
)
def test_a_pipeline(last, observed, wanted, action, state):
    step = next_step(Remembered(last), observed, wanted)
    assert (step.action, step.remembered.run and step.remembered.run.state) == (action, state)


OLD, RESUMED, NEXT = Batch("old", ()), Batch("old", (), resumed=True), Batch("next", ())
FIRST, MORE = Wanted("current", NEW, batch=NEXT), Wanted("again", NEW, batch=NEXT)
CRASHED = Observed(JobStatus("FAILED", "why"))


@pytest.mark.parametrize(
    ("remembered", "observed", "wanted", "action", "pending", "finished"),
    [
        (Remembered(), NOTHING, FIRST, "start", NEXT, None),
        (Remembered(run("COMPLETED"), None, "old"), NOTHING, FIRST, "done", None, "old"),
        (Remembered(run("COMPLETED"), None, "old"), DEAF, MORE, "start", NEXT, "old"),
        (Remembered(run(), OLD), Observed(JobStatus("COMPLETED")), FOLLOW, "record", None, "old"),
        (Remembered(run(), OLD), NOTHING, FIRST, "record", OLD, None),
        (Remembered(run(), OLD), CRASHED, FOLLOW, "record", OLD, None),
        (Remembered(run(), OLD), changed(CRASHED, fault="input"), FOLLOW, "record", None, None),
        (Remembered(run(), RESUMED), CRASHED, FOLLOW, "record", None, None),
        (Remembered(run(), RESUMED), changed(CRASHED, fault="outage"), FOLLOW, "record", RESUMED, None),
        (Remembered(run("ABORTED"), OLD), NOTHING, MORE, "start", RESUMED, None),
        (Remembered(run("ABORTED"), OLD), Observed(input_digest="other"), MORE, "record", None, None),
    ],
)
def test_the_producer(remembered, observed, wanted, action, pending, finished):
    step = next_step(remembered, observed, wanted)
    assert (step.action, step.remembered.pending, step.remembered.last_finished) == (
        action,
        pending,
        finished,
    )


def test_a_failure_that_lineage_has_not_heard_of_outlives_the_next_batch():
    failed = run("FAILED", closed=False)
    started = next_step(Remembered(failed), DEAF, MORE).remembered
    completed = next_step(started, Observed(JobStatus("COMPLETED")), FOLLOW).remembered
    assert next_step(completed, NOTHING, FOLLOW).closing == failed


def test_every_state_comes_to_rest_and_no_end_is_ever_changed():
    states = ("RUNNING", "COMPLETED", "FAILED", "ABORTED")
    jobs = [None, *map(JobStatus, (*states, "UNKNOWN"))]
    goals = (FOLLOW, STOPPED, REMOVED, STREAM, BATCH, FIRST, MORE, Wanted("failed"), Wanted("forgotten"))
    for state, closed, engine, pending, job, server, journal, wanted in itertools.product(
        states, (True, False), ("flink", "other"), (None, OLD), jobs, ("same", "gone"), (True, False), goals
    ):
        remembered = Remembered(run(state, closed=closed, engine=engine), pending)
        for _ in range(5):
            step = next_step(remembered, Observed(job, server, journal_is_up=journal), wanted)
            if step.action in ("done", "start"):
                break
            remembered = step.remembered
            assert state == "RUNNING" or remembered.run is None or remembered.run.state == state
        assert step.action in ("done", "start")
        if step.action == "start" and remembered.run:
            assert remembered.run.state != "RUNNING" and (remembered.run.closed or not journal)
