import codecs
import gzip
import json
import os
import socket
import sqlite3
import subprocess
import sys
from contextlib import closing

import httpx
import pytest
from openlineage.client import OpenLineageClient, event_v2
from openlineage.client.transport.http import HttpCompression, HttpConfig, HttpTransport

from lab.core.errors import InputError, ServiceError
from lab.journal.client import JournalClient
from lab.journal.parsing import MAX_BATCH_EVENTS
from lab.journal.status import RunSummary
from lab.journal.store import Store
from lab.lineage.model.fold import fold
from lab.lineage.model.graph import Name
from lab.lineage.readers.event_files import read_path
from lab.lineage.readers.scanning import MAX_DEPTH, MAX_EVENT_BYTES
from tests.journal.events import KAFKA, at, dataset, event, run_id
from tests.journal.servers import journal_at, journal_process
from tests.marquez.real import free_port

EVENT = event("START", "заказы\u2028", "1", 0, [dataset("in")])
BODY = json.dumps(EVENT, ensure_ascii=False, indent=1).encode()
BATCH = "/api/v1/lineage/batch"
GZIP = {"Content-Encoding": "gzip"}


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    with journal_at(tmp_path_factory.mktemp("journal") / "journal.db", allowed_hosts=("journal",)) as journal:
        yield journal


def send(journal, content=None, headers=None, method="POST", path="/api/v1/lineage"):
    return httpx.request(
        method, journal.url + path, content=content, headers=headers, trust_env=False, verify=False
    )


def nested(levels):
    return BODY[:-1] + b',"x":' + b"[" * (levels - 1) + b"]" * (levels - 1) + b"}"


def changed(**keys):
    return json.dumps(EVENT | keys).encode()


ACCEPTED = {
    "plain": lambda: (BODY, None),
    "bom and crlf": lambda: (codecs.BOM_UTF8 + BODY.replace(b"\n", b"\r\n"), None),
    "utf-16": lambda: (BODY.decode().encode("utf-16"), None),
    "gzip": lambda: (gzip.compress(BODY), GZIP),
    "chunked": lambda: (iter([BODY[:9], BODY[9:]]), None),
    "at the limit of size": lambda: (gzip.compress(BODY.ljust(MAX_EVENT_BYTES), 1), GZIP),
    "container's name": lambda: (BODY, {"Host": "journal:5000"}),
    "published port": lambda: (BODY, {"Host": "localhost:1"}),
    "own page": lambda: (
        BODY,
        {"Host": "[::1]:1", "Origin": "http://[::1]:1", "Sec-Fetch-Site": "same-origin"},
    ),
}
REFUSED = {
    "empty": lambda: (400, b"", None),
    "cut off": lambda: (400, BODY[:-5], None),
    "array": lambda: (400, b"[" + BODY + b"]", None),
    "two events": lambda: (400, BODY + BODY, None),
    "no text": lambda: (400, b"\x81\xff\x00" * 9, None),
    "no job": lambda: (400, changed(job=None), None),
    "unnamed input": lambda: (400, changed(inputs=[{}]), None),
    "too deep": lambda: (400, nested(MAX_DEPTH + 1), None),
    "far too deep": lambda: (400, nested(1_000_000), None),
    "not gzip": lambda: (400, BODY, GZIP),
    "cut gzip": lambda: (400, gzip.compress(BODY)[:-4], GZIP),
    "too large": lambda: (413, BODY.ljust(MAX_EVENT_BYTES + 1), None),
    "too large in chunks": lambda: (413, iter([b" " * 2**20] * 33), None),
    "bomb": lambda: (413, gzip.compress(b" " * 2 * MAX_EVENT_BYTES, 1), GZIP),
    "other encoding": lambda: (415, BODY, {"Content-Encoding": "br"}),
    "other site": lambda: (403, BODY, {"Origin": "https://example.com"}),
    "other local port": lambda: (403, BODY, {"Origin": "http://127.0.0.1:1"}),
    "sandboxed page": lambda: (403, BODY, {"Origin": "null"}),
    "other site's form": lambda: (403, BODY, {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}),
    "rebound name": lambda: (403, BODY, {"Host": "example.com", "Origin": "http://example.com"}),
}


@pytest.mark.parametrize("case", ACCEPTED)
def test_stores(case, tmp_path):
    with journal_at(tmp_path / "journal.db", allowed_hosts=("journal",)) as journal:
        assert send(journal, *ACCEPTED[case]()).status_code == 201
        assert list(journal.events(repaired=False)) == [EVENT]


@pytest.mark.parametrize("case", REFUSED)
def test_refuses_with_a_reason_and_goes_on(case, shared):
    status, content, headers = REFUSED[case]()
    before = shared.status().events
    response = send(shared, content, headers)
    assert (response.status_code, bool(response.text)) == (status, True)
    assert send(shared, nested(MAX_DEPTH)).status_code == 201
    assert shared.status().events == before + 1


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "example.com"}, 403),
        ({"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "script"}, 403),
        ({"Sec-Fetch-Site": "same-site", "Sec-Fetch-Dest": "iframe"}, 403),
        ({"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}, 200),
    ],
)
def test_other_sites_can_link_here_but_not_read(headers, status, shared):
    assert send(shared, None, headers, "GET", "/internal/events/received").status_code == status


BENT = {
    "a zone's name": changed(eventTime="2025-06-01T09:00:00.25+02:00[Europe/Berlin]"),
    "milliseconds": changed(eventTime=1_750_000_000_000),
    "an unreadable time": changed(eventTime="yesterday"),
    "no time": json.dumps({key: EVENT[key] for key in EVENT.keys() - {"eventTime"}}).encode(),
    "a state for a type": changed(eventType="failed"),
    "a number for an id": changed(run={"runId": 7}),
    "a run with no id": changed(run={}),
    "one dataset for a list": changed(outputs={"namespace": KAFKA, "name": 2025}),
    "NaN": changed(ratio=float("nan")),
    "half a surrogate pair": changed(outputs=[dataset("half \ud83d")]),
}


@pytest.mark.parametrize("case", BENT)
def test_takes_what_a_file_may_hold_and_means_the_same_by_it(case, tmp_path):
    (tmp_path / "event.json").write_bytes(BENT[case])
    with journal_at(tmp_path / "journal.db") as journal:
        assert send(journal, BENT[case]).status_code == 201
        assert fold(journal.events()) == fold(read_path(tmp_path / "event.json"))


def test_an_event_with_an_empty_name_is_held_back(shared):
    shared.post(event("START", "nameless", "1", 0, [dataset("")]))
    assert shared.status().held_back[-1].job == "nameless"


def test_a_store_that_holds_a_byte_order_mark_is_read(tmp_path):
    with closing(Store(tmp_path / "journal.db")) as store:
        store.append([codecs.BOM_UTF8 + BODY])
        assert [each.event() for each in store.read()] == [EVENT]


@pytest.mark.parametrize("count", [0, 3])
def test_a_batch_is_stored_in_its_order(count, tmp_path):
    events = [event("START", f"job{number}", "1") for number in range(count)]
    with journal_at(tmp_path / "journal.db") as journal:
        response = send(journal, gzip.compress(json.dumps(events).encode()), GZIP, path=BATCH)
        assert list(journal.events(repaired=False)) == events
    summary = {"received": count, "successful": count, "failed": 0, "retriable": 0, "non_retriable": 0}
    assert response.status_code == 200
    assert response.json() == {"status": "success", "summary": summary, "failed_events": []}


def test_a_batch_keeps_its_events_and_names_its_other_entries(tmp_path):
    with journal_at(tmp_path / "journal.db") as journal:
        answer = send(journal, json.dumps([{"job": {}}, EVENT, [EVENT]]), path=BATCH).json()
        assert list(journal.events(repaired=False)) == [EVENT]
    assert answer == {
        "status": "partial_success",
        "summary": {"received": 3, "successful": 1, "failed": 2, "retriable": 0, "non_retriable": 2},
        "failed_events": [
            {"index": 0, "reason": "Not an OpenLineage event: its job has no name.", "retriable": False},
            {"index": 2, "reason": "Not an OpenLineage event: it is not a JSON object.", "retriable": False},
        ],
    }


@pytest.mark.parametrize(
    ("status", "words", "content"),
    [
        (400, "not an array", b""),
        (400, "not an array", BODY),
        (400, "cut off", b"[" + BODY + b"," + BODY[:50]),
        (400, "nested deeper", b"[" + BODY + b"," + nested(MAX_DEPTH + 1) + b"]"),
        (413, "10,000 events", b"[" + BODY + b",{}" * MAX_BATCH_EVENTS + b"]"),
    ],
    ids=range(5),
)
def test_nothing_is_stored_of_a_batch_that_cannot_be_read(status, words, content, shared):
    before = shared.status().events
    response = send(shared, content, path=BATCH)
    assert (response.status_code, shared.status().events) == (status, before)
    assert words in response.text


def test_a_request_that_is_cut_off_stores_nothing(shared):
    before = shared.status().events
    with socket.create_connection(("127.0.0.1", httpx.URL(shared.url).port)) as connection:
        head = f"POST /api/v1/lineage HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(BODY) + 1}\r\n\r\n"
        connection.sendall(head.encode() + BODY)
    shared.post(EVENT)
    assert shared.status().events == before + 1


@pytest.mark.parametrize("compression", [None, HttpCompression.GZIP])
def test_takes_what_the_official_python_client_sends(compression, shared):
    client = OpenLineageClient(transport=HttpTransport(HttpConfig(url=shared.url, compression=compression)))
    job = event_v2.Job("lab", "official")
    client.emit(event_v2.RunEvent(eventTime=at(0), run=event_v2.Run(run_id("2")), job=job))
    client.emit(event_v2.JobEvent(eventTime=at(0), job=job))
    client.emit(event_v2.DatasetEvent(eventTime=at(0), dataset=event_v2.StaticDataset(KAFKA, "orders")))
    kinds = [each["schemaURL"].rsplit("/", 1)[1] for each in list(shared.events())[-3:]]
    assert kinds == ["RunEvent", "JobEvent", "DatasetEvent"]


def test_status_and_runs_are_after_repairs(tmp_path):
    with journal_at(tmp_path / "journal.db") as journal:
        journal.post(event("START", "job", "1", 0, [], [dataset("out", namespace="")]))
        journal.post(event("START", "job", "2", 1, flink="f", parent=("app", "0")))
        journal.post(event("ABORT", "other", "3", 2, flink="f"))
        status = journal.status()
        assert (status.events, status.pending, status.relay_error) == (3, 0, None)
        assert [(held.sequence, held.job) for held in status.held_back] == [(1, "job")]
        assert status.repairs == {"joined-flink-runs": 1, "repeated-run": 1}
        assert journal.runs() == [RunSummary(run_id("2"), Name("lab", "job"), "ABORTED", "f", run_id("0"), 2)]
        assert len(list(journal.events())) == 2


def test_events_keep_their_meaning_when_ports_change(tmp_path):
    starts = [
        ({"127.0.0.1:1": "kafka:9092"}, [1, 2]),
        ({"127.0.0.1:2": "kafka:9092"}, [1, 2]),
        ({"127.0.0.1:1": "catalog:8181"}, [1]),
    ]
    for start, (addresses, ports) in enumerate(starts):
        with journal_at(tmp_path / "journal.db", addresses=addresses) as journal:
            for port in ports:
                source = dataset("in", namespace=f"127.0.0.1:{port}")
                journal.post(event("START", f"job{start}{port}", "1", 0, [source]))
            namespaces = [each["inputs"][0]["namespace"] for each in journal.events()]
    assert namespaces == ["kafka:9092", "127.0.0.1:2", "kafka:9092", "kafka:9092", "catalog:8181"]


def test_portable_events_have_their_addresses_mapped_and_no_other_repair(tmp_path):
    def told(server):
        table = dataset("in", {"id": "STRING"}, namespace=server, catalog={"metadataUri": f"http://{server}"})
        return [event("START", "job", "1", 0, [table]), event("COMPLETE", "job", "1", 1)]

    with journal_at(tmp_path / "journal.db", addresses={"127.0.0.1:1": "catalog:8181"}) as journal:
        for each in told("127.0.0.1:1"):
            journal.post(each)
        assert list(journal.portable_events()) == told("catalog:8181")


@pytest.mark.skipif(sys.platform != "linux", reason="needs prlimit")
def test_a_disk_that_takes_no_more_gets_no_acknowledgement_and_the_journal_recovers(tmp_path):
    import resource

    large = changed(padding="x" * 100_000)
    with journal_process(tmp_path / "journal.db") as (process, journal):
        resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (400_000, resource.RLIM_INFINITY))
        responses = [send(journal, large) for _ in range(6)]
        acknowledged = sum(response.status_code == 201 for response in responses)
        assert 0 < acknowledged < 6
        assert responses[-1].status_code == 503
        assert "not stored" in responses[-1].text and "disk space" in responses[-1].text
        assert journal.status().events == acknowledged
        resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
        assert send(journal, large).status_code == 201
    with journal_at(tmp_path / "journal.db") as journal:
        assert len(list(journal.events(repaired=False))) == acknowledged + 1


def test_a_store_serves_one_journal(tmp_path):
    Store(tmp_path / "journal.db").close()
    with journal_process(tmp_path / "journal.db"), pytest.raises(ServiceError, match="Another journal"):
        Store(tmp_path / "journal.db")


def test_a_newer_store_is_refused(tmp_path):
    Store(tmp_path / "journal.db").close()
    with closing(sqlite3.connect(tmp_path / "journal.db")) as database:
        database.execute("PRAGMA user_version = 3")
    with pytest.raises(InputError, match="newer"):
        Store(tmp_path / "journal.db")


def test_other_files_are_refused_and_left_as_they_are(tmp_path):
    with closing(sqlite3.connect(tmp_path / "other.db")) as database:
        database.execute("CREATE TABLE mine (x)")
    (tmp_path / "events.jsonl").write_bytes(BODY)
    for path in (tmp_path / "other.db", tmp_path / "events.jsonl"):
        before = path.read_bytes()
        with pytest.raises(InputError, match="Name another file"):
            Store(path)
        assert path.read_bytes() == before


def test_the_client_takes_no_proxy_and_names_an_absent_journal(shared, monkeypatch):
    nowhere = f"http://127.0.0.1:{free_port()}"
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("http_proxy", nowhere)
    assert shared.status().pending == 0
    with pytest.raises(ServiceError, match="does not answer"):
        JournalClient(nowhere).status()
    with pytest.raises(ServiceError, match="answered 400"):
        shared.post({})


def test_the_server_needs_only_the_packages_of_its_container():
    absent = [
        "boto3",
        "charset_normalizer",
        "filelock",
        "kafka",
        "openlineage",
        "psutil",
        "pyiceberg",
        "rattler",
        "rich",
        "truststore",
    ]
    program = f"import sys; sys.modules.update(dict.fromkeys({absent})); import lab.web.__main__"
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, "")
