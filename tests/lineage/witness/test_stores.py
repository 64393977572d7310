"""The SQL gives the same lineage from events, from a journal and from Marquez."""

import pytest

from lab.lineage.readers.event_files import read_path
from tests.journal.events import run_id
from tests.journal.servers import journal_at
from tests.lineage.witness.jobs import job
from tests.lineage.witness.test_commands import CASES
from tests.marquez.recordings import relay
from tests.marquez.test_real import server  # noqa: F401

CAPTURED = ("spark-merge-leak.json", "dbt-before.jsonl")


@pytest.fixture(params=["by-position", *CAPTURED])
def events(request):
    if request.param == "by-position":
        sql = (
            "insert into mart.out select id, md5(email) from crm.people union select id, name from crm.leads"
        )
        return [job(sql, run=run_id("fill"))]
    if not CASES.is_dir():
        pytest.skip("the captured events are not in ../shared/cases")
    return list(read_path(CASES / request.param))


def derived(cli, source):
    """Return what the SQL adds, without the jobs' names, which Marquez changes."""
    graph = cli("graph", "--from", source, "--sql", "--json").json
    edges = [
        each for each in graph["column_edges"] if any("derived" in how for how in each["transformations"])
    ]
    assert edges
    return (
        sorted(str(edge | {"job": None}) for edge in edges),
        sorted(str(each["derived"]) for each in graph["jobs"] if "derived" in each),
    )


def test_a_journal_gives_what_its_events_give(events, cli, save, tmp_path):
    with journal_at(tmp_path / "journal.db") as journal:
        for event in events:
            journal.post(event)
        assert derived(cli, journal.url) == derived(cli, save(events))


@pytest.mark.marquez
@pytest.mark.parametrize("events", CAPTURED, indirect=True)
def test_marquez_gives_what_its_events_give(events, server, cli, save, tmp_path):  # noqa: F811
    server.empty()
    relay(events, server.url, tmp_path)
    assert derived(cli, server.url) == derived(cli, save(events))
