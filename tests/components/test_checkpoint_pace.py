"""The lab asks a Flink job for the checkpoints that it waits for. The job and the clock are fakes."""

from types import SimpleNamespace

import pytest

from lab.components.flink import api, backlog
from lab.core.http import RefusedError


class Job:
    def __init__(self):
        self.now = self.asked = self.completed = 0

    def checkpoint_numbers(self):
        return self.asked, self.completed

    def ask_for_checkpoint(self):
        self.asked += 1


@pytest.fixture
def job(monkeypatch):
    job = Job()
    monkeypatch.setattr(backlog, "time", SimpleNamespace(monotonic=lambda: job.now))
    return job


def test_one_checkpoint_is_asked_for_at_once_and_one_under_way_does_not_count(job):
    job.asked = 1
    awaited = backlog.Checkpoints(job, 1)
    assert (bool(awaited.remaining()), bool(awaited.remaining()), job.asked) == (True, True, 2)
    job.completed = 1
    assert awaited.remaining()
    job.completed = 2
    assert (awaited.remaining(), job.asked) == (None, 2)


def test_several_checkpoints_still_give_the_job_a_second_each(job):
    awaited = backlog.Checkpoints(job, 3)
    while awaited.remaining():
        job.completed, job.now = job.asked, job.now + 0.25
    assert 3 <= job.now < 4


def test_a_cluster_that_refuses_the_request_is_left_to_its_own_interval(monkeypatch):
    asked = []

    def refuse(server, method, url, body, access):
        asked.append((method, url))
        raise RefusedError("Forbidden.", 403)

    monkeypatch.setattr(api, "request", refuse)
    api.FlinkJob(SimpleNamespace(url=str, access=str), "1").ask_for_checkpoint()
    assert asked == [("POST", "flink/jobs/1/checkpoints")]
