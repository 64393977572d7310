"""Wrong targets, the commands for a running journal, a journal as a source, and clients that stall."""

import json
import resource
import socket
from contextlib import ExitStack

import pytest
from click.testing import CliRunner

from lab.cli.main import cli
from lab.core.errors import InputError, ServiceError
from lab.journal.client import JournalClient
from lab.testing import Lab
from lab.web import app
from tests.journal.events import dataset, event
from tests.journal.servers import drained, journal_at, journal_process, until
from tests.journal.test_age import batch
from tests.journal.test_relay import started

HARMFUL = event("COMPLETE", "bad", "bad", 0, [dataset("x", namespace="kafka://a,b")], [dataset("y")])


def lab(*arguments):
    return CliRunner().invoke(cli, list(map(str, arguments)), catch_exceptions=False)


def connect(journal):
    return socket.create_connection(("127.0.0.1", int(journal.url.rpartition(":")[2])), timeout=30)


def stall(journal):
    connection = connect(journal)
    connection.sendall(b"POST /api/v1/lineage HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\n{")
    return connection


@pytest.mark.parametrize(("status", "listing"), [(400, "Bad request"), (200, "Sign in"), (200, {})])
def test_another_kind_of_server_is_sent_no_event(status, listing, target, tmp_path):
    target.get_status, target.listing = status, listing
    with journal_at(tmp_path / "journal.db", forward=target.url) as journal:
        journal.post(started("a"))
        until("many attempts", lambda: target.requests > 10)
        assert (target.posts, journal.status().pending, journal.status().held_back) == (0, 1, [])
        assert "does not answer as Marquez does" in lab("journal", "held-back", "--url", journal.url).stderr
        target.get_status, target.listing = 200, {"namespaces": []}
        drained(journal)
    assert target.jobs() == ["a"]


def test_a_journal_forwards_to_another(tmp_path):
    with journal_at(tmp_path / "b.db") as second, journal_at(tmp_path / "a.db", forward=second.url) as first:
        first.post(started("a"))
        drained(first)
        assert second.status().events == 1


def test_refused_events_are_listed_and_sent_again_but_harmful_ones_are_not(target, tmp_path):
    target.post_status = lambda body: 400 if b'"b"' in body else 201
    with journal_at(tmp_path / "journal.db", forward=target.url) as journal:
        for each in (started("a"), started("b"), HARMFUL, started("c")):
            journal.post(each)
        drained(journal)
        listed = lab("journal", "held-back", "--url", journal.url).stdout.splitlines()
        assert [line.split("\t")[:2] for line in listed] == [["2", "b"], ["3", "bad"]]
        target.post_status = lambda body: 201
        said = lab("journal", "resend", "--url", journal.url).stderr
        assert "Queued 1 event" in said
        assert "from damage: 1 event" in said
        assert [each.job for each in drained(journal).held_back] == ["bad"]
        assert len(list(journal.events(repaired=False))) == 4
    assert target.jobs() == ["a", "c", "b"]


def test_all_events_are_sent_again_in_order(target, tmp_path):
    target.post_status = lambda body: 400 if b'"b"' in body else 201
    with journal_at(tmp_path / "journal.db", forward=target.url) as journal:
        for name in "abc":
            journal.post(started(name))
        drained(journal)
        target.accepted, target.post_status = [], lambda body: 201
        assert "Queued 3 events" in lab("journal", "resend", "--all", "--url", journal.url).stderr
        assert (drained(journal).held_back, target.jobs()) == ([], ["a", "b", "c"])


def test_prune_deletes_old_runs_and_mistakes_delete_nothing(target, tmp_path):
    with journal_at(tmp_path / "journal.db") as journal:
        for each in (each for second in range(10, 60, 10) for each in batch("copy", second)):
            journal.post(each)
        with pytest.raises(InputError, match="not an age"):
            lab("journal", "prune", "--url", journal.url, "--older-than", "30")
        with pytest.raises(ServiceError, match="No journal answers"):
            lab("journal", "prune", "--url", target.url, "--older-than", "1d")
        with pytest.raises(ServiceError, match="forwards nowhere"):
            lab("journal", "resend", "--url", journal.url)
        assert lab("journal", "--store", "x.db", "prune", "--older-than", "1d").exit_code == 2
        assert (
            "Deleted 6 events" in lab("journal", "prune", "--url", journal.url, "--older-than", "1d").stderr
        )
    with journal_at(tmp_path / "journal.db") as journal:
        journal.post(started("a"))
        assert (journal.status().events, len(list(journal.events()))) == (11, 5)


def test_the_url_and_the_store_give_the_whole_graph_also_after_a_kill(tmp_path):
    def graph(source):
        return json.loads(lab("graph", "--format", "json", "--from", source).stdout)

    wide = dataset("wide", {f"column_{number}": "string" for number in range(300)})
    events = [*batch("copy", 10), event("COMPLETE", "wide", "wide", 0, [], [wide]), HARMFUL]
    (tmp_path / "events.json").write_text(json.dumps(events))
    expected, store = graph(tmp_path / "events.json"), tmp_path / "a #1?.db"
    assert len(expected["jobs"]) == 3
    with journal_process(store) as (_, journal):
        for each in events:
            journal.post(each)
        assert graph(journal.url) == expected
        with pytest.raises(InputError, match="A running journal is using"):
            graph(store)
    assert graph(store) == graph(store) == expected
    store.write_bytes(store.read_bytes()[:-5000])
    with pytest.raises((InputError, ServiceError), match="malformed"):
        graph(store)


def test_a_stalled_request_is_ended(tmp_path, monkeypatch):
    monkeypatch.setattr(app, "_STALLED_S", 0.01)
    with journal_at(tmp_path / "journal.db") as journal, stall(journal) as connection:
        assert connection.recv(100).startswith(b"HTTP/1.1 408")


def test_stalled_clients_leave_no_traceback_in_the_log(tmp_path):
    def few_files():
        resource.setrlimit(resource.RLIMIT_NOFILE, (40, 40))

    log = tmp_path / "log"
    with ExitStack() as stack:
        options = {"stderr": stack.enter_context(log.open("w")), "preexec_fn": few_files}
        process, journal = stack.enter_context(journal_process(tmp_path / "journal.db", **options))
        journal.status()
        for _ in range(60):
            stack.enter_context(stall(journal))
        until("the limit to be reached", log.read_text)
        process.terminate()
        process.wait(timeout=30)
    assert "Too many connections" in log.read_text()
    assert "Traceback" not in log.read_text()
    assert len(log.read_text().splitlines()) < 5


def test_without_a_url_the_commands_act_on_the_running_lab(tmp_path, monkeypatch):
    monkeypatch.setenv("LAB_HOME", str(tmp_path / "home"))
    with pytest.raises(ServiceError, match="--url"):
        lab("journal", "held-back")
    (tmp_path / "lab.yaml").write_text("version: 1\npipelines: {}\n")
    with Lab(tmp_path / "home", file=tmp_path / "lab.yaml", runtime="native", lineage="journal") as running:
        running.up()
        JournalClient(running.env()["OPENLINEAGE_URL"]).post(HARMFUL)
        assert lab("journal", "held-back").stdout.startswith("1\tbad\t")
