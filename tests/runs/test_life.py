"""Pipelines from one `lab up` to the next, on a fake engine, runtime and journal."""

import uuid
from types import SimpleNamespace

import pytest

from lab.core.engine import JobFailedError, JobStatus
from lab.core.errors import InputError, ServiceError
from lab.lifecycle import pipelines, producing, status
from lab.lifecycle.pipelines import stop_jobs
from lab.lifecycle.retiring import retired_jobs
from lab.lifecycle.run_records import runner_of
from lab.lineage.model.graph import Name
from lab.runs import catching_up

STREAM, BATCH = {"engine": "server", "streaming": True}, {"engine": "process"}
COMMAND = {"engine": "command", "run": ["true"]}


def test_a_second_up_does_nothing_and_force_runs_the_batches(fake):
    fake.declare(copy=STREAM, load={"engine": "server", "after": ["copy"]}, total=BATCH | {"after": ["load"]})
    assert fake.up() == ["start copy", "start load", "start total"]
    assert fake.up() == []
    assert fake.up(force=True) == ["start load", "start total"]
    assert [fake.problem(name) for name in ("copy", "load", "total")] == [None] * 3
    assert fake.journal.states("total") == ["COMPLETED"] * 2


def test_a_stopped_stream_fails_its_check_and_resumes(fake):
    fake.declare(copy=STREAM)
    fake.up()
    stop_jobs(fake.home, ["copy"], fake.progress)
    assert "copy is ABORTED" in fake.problem("copy")
    assert fake.up() == ["start copy"]
    assert fake.journal.states("copy") == ["ABORTED", "RUNNING"]


@pytest.mark.parametrize(("by_the_lab", "end"), [(False, "FAILED"), (True, "ABORTED")])
def test_a_stream_ends_with_its_server(fake, by_the_lab, end):
    fake.declare(copy=STREAM)
    fake.up()
    fake.restart_cluster()
    runner_of(fake.session, None).note("copy", interrupted=by_the_lab)
    assert f"copy is {end}" in fake.problem("copy")
    assert fake.state("copy") == "RUNNING"
    assert fake.up() == ["start copy"]
    assert fake.journal.states("copy") == [end, "RUNNING"]


def test_a_stream_that_was_submitted_while_the_journal_died_gets_a_new_run(fake):
    fake.declare(copy=STREAM)
    fake.behaviour["copy"] = lambda: setattr(fake.journal, "is_up", False)
    with pytest.raises(ServiceError):
        fake.up()
    fake.behaviour, fake.journal.is_up = {}, True
    assert fake.up() == ["stop copy", "start copy"]


def test_a_job_that_keeps_restarting_is_shown_so_and_then_given_up(fake):
    fake.declare(copy=STREAM)
    fake.up()
    fake.jobs[fake.ids["copy"]] = JobStatus("RUNNING", "poison", restarting=True)
    state, servers = fake.home.state, {"cluster": status.ServerStatus("running", "")}
    assert status._pipeline(state, "copy", state.runs["copy"], servers).state == "RESTARTING"
    assert "poison" in fake.problem("copy")
    assert fake.state("copy") == "RUNNING"
    with pytest.raises(JobFailedError, match="poison"):
        fake.up()
    assert (fake.calls, fake.state("copy")) == (["stop copy"], "FAILED")
    assert (fake.journal.states("copy"), fake.journal.errors[fake.ids["copy"]]) == (["FAILED"], "poison")


@pytest.mark.parametrize("witness", ["the lab", "its listener"])
def test_a_finished_job_that_its_engine_has_forgotten_is_not_run_again(fake, witness):
    fake.declare(copy=STREAM)
    fake.up()
    if witness == "the lab":
        fake.jobs[fake.ids["copy"]] = JobStatus("COMPLETED")
        fake.up()
    else:
        fake.journal.report(fake.ids["copy"], "copy", "COMPLETED")
    fake.jobs.clear()
    assert fake.problem("copy") is None
    assert (fake.up(), fake.state("copy")) == ([], "COMPLETED")


@pytest.mark.parametrize(
    ("now", "server_stays", "calls"),
    [
        (STREAM | {"engine": "server-sql"}, True, ["stop copy", "forget copy", "start copy"]),
        (BATCH, True, ["stop copy", "forget copy", "start copy"]),
        (BATCH, False, ["forget copy", "start copy"]),
    ],
)
def test_a_running_pipeline_can_change_its_engine(fake, now, server_stays, calls):
    fake.declare(copy=STREAM)
    fake.up()
    fake.declare(copy=now)
    if not server_stays:
        del fake.incarnations["cluster"]
    assert fake.up() == calls
    assert (fake.journal.states("copy")[0], fake.problem("copy"), fake.up()) == ("ABORTED", None, [])


def test_a_pipeline_waits_for_the_server_of_its_former_engine(fake):
    fake.declare(copy=STREAM)
    fake.up()
    fake.declare(copy=BATCH)
    steps = pipelines.pipeline_steps(fake.session, ["copy"], converge=True, preparing=["cluster", "other"])
    assert steps["run:copy"].needs == ["cluster"]


def test_a_job_is_stopped_before_the_lab_drops_its_server(fake, monkeypatch):
    fake.declare(copy=STREAM)
    fake.up()
    monkeypatch.setattr(pipelines, "runtime_of", lambda settings, state: fake.session.runtime)
    for declared, state in ((STREAM, "RUNNING"), (BATCH, "ABORTED")):
        fake.declare(copy=declared)
        pipelines.stop_stranded_jobs(SimpleNamespace(home=fake.home.path), fake.session.lab, fake.progress)
        assert fake.jobs[fake.ids["copy"]].state == fake.state("copy") == state


def test_a_stream_that_is_declared_as_a_batch_is_cancelled_with_the_remedy(fake, monkeypatch):
    monkeypatch.setattr(catching_up, "IDLE_TIMEOUT_S", 0.05)
    monkeypatch.setattr(catching_up, "REMINDER_INTERVAL_S", 0)
    fake.declare(copy={"engine": "server"})
    fake.behaviour["copy"] = lambda: JobStatus("RUNNING")
    with pytest.raises(JobFailedError, match="`streaming: true`"):
        fake.up()
    assert (fake.calls, fake.state("copy")) == (["start copy", "stop copy"], "FAILED")


def test_a_batch_that_is_busy_for_long_says_so(fake, monkeypatch):
    monkeypatch.setattr(catching_up, "REMINDER_INTERVAL_S", 0)
    fake.declare(load={"engine": "server"})
    fake.behaviour["load"] = lambda: JobStatus("RUNNING")
    said = []
    fake.progress.warn = lambda text: (
        said.append(text),
        fake.jobs.update({fake.ids["load"]: JobStatus("COMPLETED")}),
    )
    fake.up()
    assert "load is still running" in said[0]


def test_a_stream_has_caught_up_only_after_those_that_write_its_topic(fake):
    hops = {f"hop{n}": STREAM | {"source": f"t{n}", "sink": f"t{n + 1}"} for n in range(3)}
    fake.declare(**hops, total=BATCH | {"after": ["hop2"]})
    fake.topics["t0"], seen = 20, []
    fake.behaviour["total"] = lambda: seen.append(fake.topics.get("t3"))
    fake.up()
    assert (seen, fake.problem("total")) == ([20], None)


def test_a_stream_catches_up_with_one_that_starts_after_it(fake):
    reader = STREAM | {"source": "b", "sink": "c"}
    fake.declare(reader=reader, writer=STREAM | {"source": "a", "sink": "b", "after": ["reader"]})
    fake.topics["a"] = 5
    fake.up()
    assert fake.topics.get("c") == 5


@pytest.mark.parametrize("then", [{"total": BATCH}, {}])
def test_a_batch_that_failed_while_the_journal_was_down_ends_as_failed(fake, then):
    fake.declare(total=BATCH)
    fake.fail("total", "no sales", with_journal=True)
    with pytest.raises(ServiceError, match="journal"):
        fake.up()
    failed, fake.journal.is_up = fake.ids["total"], True
    fake.declare(**then)
    fake.up()
    assert (fake.journal.states("total")[0], fake.journal.errors[failed]) == ("FAILED", "no sales")


def test_a_batch_whose_events_may_be_lost_runs_again(fake):
    fake.declare(total=BATCH)
    fake.behaviour["total"] = lambda: setattr(fake.journal, "is_up", False)
    with pytest.raises(ServiceError):
        fake.up()
    fake.behaviour, fake.journal.is_up = {}, True
    assert "ran while the journal was down" in fake.problem("total")
    assert fake.up() == ["start total"]


@pytest.mark.parametrize(
    ("run", "own_words"),
    [
        (["python", "-c", "[][1]"], "IndexError"),
        (["no-such-program"], "no-such-program"),
        (["false"], "Exit code 1"),
    ],
)
def test_a_command_that_fails_shows_its_own_error(fake, run, own_words):
    fake.declare(total=COMMAND | {"run": run})
    with pytest.raises(JobFailedError, match=own_words):
        fake.up()
    assert (fake.state("total"), fake.problem("total")) == ("FAILED", "total failed. Run `lab run total`.")


def test_a_commands_runs_are_closed_only_in_the_labs_namespace(fake):
    fake.journal.report(str(uuid.uuid4()), "total", "RUNNING", namespace="theirs")
    fake.journal.report(str(uuid.uuid4()), "total", "RUNNING")
    fake.declare(total=COMMAND | {"run": ["false"]})
    with pytest.raises(JobFailedError):
        fake.up()
    assert (fake.journal.states("total"), fake.journal.states("total", "theirs")) == (["FAILED"], ["RUNNING"])


def test_the_jobs_of_a_renamed_pipeline_are_retired_until_they_run_again(fake):
    def report_under_another_name():
        fake.journal.report(str(uuid.uuid4()), "model.sales", "COMPLETED")

    fake.journal.report(str(uuid.uuid4()), "stranger", "COMPLETED")
    fake.behaviour["total"] = fake.behaviour["sum"] = report_under_another_name
    fake.declare(copy=STREAM, total=BATCH)
    fake.up()
    assert retired_jobs(fake.session) == set()
    fake.declare(mirror=STREAM)
    assert fake.up() == ["stop copy", "start mirror"]
    assert retired_jobs(fake.session) == {Name("lab", each) for each in ("copy", "total", "model.sales")}
    fake.declare(copy=STREAM, sum=BATCH)
    fake.up()
    assert retired_jobs(fake.session) == {Name("lab", "mirror"), Name("lab", "total")}


@pytest.fixture
def producer(fake, monkeypatch):
    """Each item of the list is an exit code, and whether the journal is still up when the producer ends."""
    ends = []

    def run_command(context, name, pipeline, arguments, variables):
        fake.calls.append("resume" if "LAB_BATCH_RESUMED" in variables else "send")
        run_id = str(uuid.uuid4())
        fake.journal.report(run_id, name, "RUNNING")
        exit_code, fake.journal.is_up = ends.pop(0) if ends else (0, True)
        if exit_code == 0:
            fake.journal.report(run_id, name, "COMPLETED")
        return exit_code

    monkeypatch.setattr(producing, "run_command", run_command)
    fake.declare("make", make=COMMAND)
    fake.up()
    return ends


def test_a_producer_that_failed_while_the_journal_was_down_is_not_taken_to_have_completed(fake, producer):
    producer += [(2, False), (0, False)]
    with pytest.raises(InputError):
        producing.produce(fake.session, [])
    producing.produce(fake.session, [])
    fake.journal.is_up = True
    assert fake.up() == []
    assert fake.journal.states("make") == ["COMPLETED", "FAILED"]


def test_a_batch_that_crashes_the_producer_twice_is_given_up(fake, producer):
    producer += [(1, True), (1, False)]
    for _ in range(2):
        with pytest.raises(JobFailedError):
            producing.produce(fake.session, [])
    assert "given up" in fake.progress.warnings[-1]
    fake.journal.is_up = True
    assert fake.up() == []
    assert fake.journal.states("make") == ["COMPLETED", "FAILED", "FAILED"]


@pytest.mark.parametrize(("content", "calls"), [("a", ["resume"]), ("b", [])])
def test_an_interrupted_batch_is_finished_unless_its_file_has_changed(fake, producer, content, calls):
    file = fake.folder / "orders.csv"
    file.write_text("a")
    producer.append((-9, True))
    with pytest.raises(ServiceError, match="did not finish"):
        producing.produce(fake.session, ["--input", str(file)])
    assert producing.check_producer(fake.session).status == "failed"
    file.write_text(content)
    assert fake.up() == calls
    assert producing.check_producer(fake.session).status == "passed"


def test_a_renamed_producer_sends_no_second_first_batch(fake, producer):
    fake.declare("send", send=COMMAND)
    assert (fake.up(), fake.up(force=True)) == ([], [])
    assert retired_jobs(fake.session) == {Name("lab", "make")}


def test_a_changed_producer_is_not_vouched_for(fake, producer):
    fake.declare("make", make=COMMAND | {"run": ["true", "again"]})
    assert (fake.up(), producing.check_producer(fake.session).status) == ([], "skipped")
