"""The relay's own logic, against a target that only counts and fails. tests/marquez has the real Marquez."""

import os
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import pytest

from lab.core.errors import ServiceError
from tests.journal.events import dataset, event
from tests.journal.servers import drained, journal_at, journal_process, until
from tests.marquez.real import free_port


def started(name):
    return event("START", name, name)


@pytest.mark.parametrize(
    ("post_status", "get_status"),
    [
        (None, None),
        (500, 500),
        (500, 200),
        (502, 200),
        (503, 200),
        (429, 200),
        (401, 401),
        (404, 404),
        (302, 200),
        (400, 400),
        (200, 200),
    ],
)
def test_an_outage_or_a_wrong_setting_costs_no_event(post_status, get_status, target, tmp_path, caplog):
    with journal_at(tmp_path / "journal.db", forward=target.url) as journal:
        journal.post(started("a"))
        drained(journal)
        target.post_status, target.get_status = lambda body: post_status, get_status
        journal.post(started("b"))
        journal.post(started("c"))
        until("many attempts", lambda: target.requests > 30)
        assert journal.status().pending == 2
        assert target.url in journal.status().relay_error
        target.post_status, target.get_status = lambda body: 201, 200
        status = drained(journal)
    assert (status.held_back, target.jobs()) == ([], ["a", "b", "c"])
    assert [message.split()[0] for message in caplog.messages] == ["Keeping", "Relaying"]


@pytest.mark.parametrize("failures", range(4, 9))
def test_an_outage_of_writes_may_end_at_any_attempt(failures, target, tmp_path):
    target.post_status = lambda body: 500 if 1 < target.posts <= 1 + failures else 201
    with journal_at(tmp_path / "journal.db", forward=target.url) as journal:
        journal.post(started("a"))
        journal.post(started("b"))
        assert (drained(journal).held_back, target.jobs()) == ([], ["a", "b"])


@pytest.mark.parametrize("status", [400, 422, 500])
def test_a_refused_event_is_listed_for_good_and_not_repeated_by_its_run(status, target, tmp_path):
    target.post_status = lambda body: status if b"poison" in body else 201
    with journal_at(tmp_path / "journal.db", forward=target.url) as journal:
        journal.post(started("a"))
        journal.post(event("START", "b", "b", 0, [dataset("poison")]))
        journal.post(event("COMPLETE", "b", "b", 1))
        drained(journal)
    with journal_at(tmp_path / "journal.db", forward=target.url) as journal:
        (held,) = drained(journal).held_back
        assert [each["inputs"] for each in journal.events()] == [[], []]
    assert (held.sequence, held.job) == (2, "b")
    assert f'{status} "the reason"' in held.reason
    assert target.jobs() == ["a", "b"]


def test_a_restarted_journal_remembers_what_runs_have_said(target, tmp_path):
    for each in (event("COMPLETE", "a", "a", 0, [dataset("in")]), event("FAIL", "a", "a", 1)):
        with journal_at(tmp_path / "journal.db", forward=target.url) as journal:
            journal.post(each)
            drained(journal)
    assert [(each["eventType"], each["inputs"]) for each in target.accepted] == [
        ("COMPLETE", [dataset("in")]),
        ("FAIL", [dataset("in")]),
    ]


def test_every_acknowledged_event_of_many_writers_outlives_a_kill_and_arrives_in_order(target, tmp_path):
    acknowledged = []

    def write(journal, writer):
        for number in count():
            try:
                journal.post(started(f"{writer} {number}"))
            except ServiceError:
                return
            acknowledged.append(f"{writer} {number}")

    options = (tmp_path / "journal.db", "--forward", target.url)
    with ThreadPoolExecutor(8) as pool, journal_process(*options) as (_, journal):
        for writer in range(8):
            pool.submit(write, journal, writer)
        until("some events to be relayed", lambda: len(acknowledged) > 100 and target.accepted)
    with journal_process(*options) as (_, journal):
        drained(journal)
        stored = [each["job"]["name"] for each in journal.events(repaired=False)]
    assert set(acknowledged) <= set(stored)
    assert target.jobs() == stored
    for writer in range(8):
        numbers = [int(name.split()[1]) for name in stored if name.startswith(f"{writer} ")]
        assert numbers == list(range(len(numbers)))


def test_the_key_goes_to_the_target_past_any_proxy_and_sigterm_ends_the_journal(target, tmp_path):
    environment = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}
    environment |= {"OPENLINEAGE_API_KEY": "secret", "http_proxy": f"http://127.0.0.1:{free_port()}"}
    with journal_process(tmp_path / "journal.db", "--forward", target.url, env=environment) as (
        process,
        journal,
    ):
        journal.post(started("a"))
        drained(journal)
        process.terminate()
        process.wait(timeout=30)
    assert target.keys == {"Bearer secret"}
    assert [path.name for path in tmp_path.iterdir()] == ["journal.db"]
    assert b"secret" not in (tmp_path / "journal.db").read_bytes()
