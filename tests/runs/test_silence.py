"""The warning about a pipeline that ran and sent no event."""

import pytest

from lab.lifecycle.lineage_checks import warn_of_silent_pipelines
from lab.lineage.model.graph import Graph, Job

KINDS = [{"engine": "server", "streaming": True}, {"engine": "server"}, {"engine": "process"}]


def warned(fake, jobs=()):
    warn_of_silent_pipelines(fake.session, Graph(tuple(jobs)))
    return [message.split()[0] for message in fake.progress.warnings if "sent no event" in message]


def report_as(fake, monkeypatch, pipeline, other_name):
    """Have the pipeline's emitter report a run of its own under another name or, with none, nothing."""
    report = fake.journal.report

    def changed(run_id, job, state):
        if job != pipeline:
            report(run_id, job, state)
        elif other_name:
            report("its own id", other_name, "COMPLETED")

    monkeypatch.setattr(fake.journal, "report", changed)


@pytest.mark.parametrize("kind", KINDS)
def test_only_the_silent_pipeline_is_named(kind, fake, monkeypatch):
    report_as(fake, monkeypatch, "mute", None)
    fake.declare(mute=kind, loud=kind)
    assert warned(fake) == []
    fake.up()
    assert warned(fake) == ["mute"]


def test_a_program_may_call_its_job_anything(fake, monkeypatch):
    report_as(fake, monkeypatch, "build", "models.orders")
    fake.declare(build={"engine": "process"})
    fake.up()
    assert warned(fake) == []


def test_a_program_may_send_only_a_job_event(fake, monkeypatch):
    report_as(fake, monkeypatch, "build", None)
    fake.declare(build={"engine": "process"})
    fake.up()
    assert warned(fake, [Job("lab", "build")]) == []


def test_an_earlier_run_s_events_do_not_count(fake):
    fake.journal.report("an earlier run", "build", "COMPLETED")
    fake.declare(build={"engine": "command", "run": ["true"]})
    fake.up()
    assert warned(fake) == ["build"]
