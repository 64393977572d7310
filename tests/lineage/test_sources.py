import gzip
import json

import pytest

from lab.core.errors import InputError
from lab.lineage.model.fold import fold
from lab.lineage.readers import event_files
from lab.lineage.readers.event_files import read_path
from lab.lineage.readers.reading import read_lineage
from tests.lineage.making import at, dataset, event, lines, shop

EVENTS = [*shop(), event("отчёт 📈", inputs=["summary"], outputs=["報告"])]
LINES = lines(EVENTS)
LOG = '[2025-03-01 10:00:00] INFO starting with {"spark.app": "x"} and {"cut": "off...\n' + "".join(
    f"25/03/01 INFO ConsoleTransport: {line} (sent)\nWARN {{braces}}\n" for line in LINES.splitlines()
)

FORMS = {
    "plain.jsonl": LINES,
    "no-final-newline.jsonl": LINES.strip(),
    "blank-lines.jsonl": "\n \n" + LINES.replace("\n", " \r\n\r\n"),
    "bom.jsonl": LINES.encode("utf-8-sig"),
    "joined-boms.jsonl": b"".join(lines([each]).encode("utf-8-sig") for each in EVENTS),
    "powershell.jsonl": LINES.replace("\n", "\r\n").encode("utf-16"),
    "unmarked.jsonl": LINES.encode("utf-16-be"),
    "array.json": json.dumps(EVENTS),
    "indented.json": json.dumps(EVENTS, indent=2),
    "one-after-another.json": "".join(json.dumps(each, indent=1) for each in EVENTS),
    "marquez-page.json": json.dumps({"events": EVENTS, "totalCount": 4}),
    "packed.jsonl.gz": gzip.compress(LINES.encode()),
    "packed-without-saying": gzip.compress(LINES.encode("utf-16")),
    "driver.log": LOG,
    "driver-output": LOG,
    "other-code-page.log": "Ошибка\n".encode("cp1251") + LOG.encode(),
    "structured.log": lines([{"level": "INFO", "message": line} for line in LOG.splitlines()]),
    "container.json": lines([{"log": line, "stream": "stderr"} for line in LOG.splitlines()]),
}


@pytest.mark.parametrize("chunk_bytes", [2**20, 7])
@pytest.mark.parametrize("name", FORMS)
def test_every_form_gives_the_same_events(save, monkeypatch, name, chunk_bytes):
    monkeypatch.setattr(event_files, "_CHUNK_BYTES", chunk_bytes)
    monkeypatch.setattr(event_files, "_SNIFFED_CHARACTERS", 200)
    assert list(read_path(save(FORMS[name], name))) == EVENTS


def test_a_folder_is_searched_and_its_other_files_are_skipped(save, cli):
    save(EVENTS[:1], "in/a.jsonl")
    save(json.dumps(EVENTS[1], indent=2), "in/deeper/event-20250301")
    save(gzip.compress(lines(EVENTS[2:]).encode()), "in/c.jsonl.gz")
    save("An example:\n" + lines([event("from-the-readme")]), "in/README.md")
    save('{"name": "a package", /* and a comment */}', "in/package.json")
    save(b"\xff\xfe\x00\xd8\x00\x00binary", "in/picture.png")
    save([event("hidden")], "in/.ipynb_checkpoints/a.jsonl")
    save(cli("graph", "--from", save([event("saved")]), "--format", "json").out, "in/graph.json")
    assert read_lineage(["in"]).graph == fold(EVENTS)


def test_a_broken_event_file_in_a_folder_is_not_skipped(save, cli):
    save(EVENTS, "in/good.jsonl")
    save(LINES[:90], "in/cut.json")
    ran = cli("graph", "--from", "in")
    assert ran.code == 2
    assert "cut.json, line 1: not valid JSON" in ran.err


def test_sources_are_merged_with_standard_input_and_saved_graphs(save, cli):
    cli("graph", "--from", save(EVENTS[1:2]), "--format", "json", "--output", "saved.json")
    merged = cli(
        "graph",
        "--json",
        "--from",
        "saved.json",
        "--from",
        "-",
        "--from",
        save(EVENTS[2:], "rest.jsonl"),
        stdin=gzip.compress(lines(EVENTS[:1]).encode()),
    )
    assert merged.json == cli("graph", "--json", "--from", save(EVENTS)).json


def test_events_that_bend_the_spec_are_taken(save):
    bent = '{"job": {"name": "j", "facets": null}, "eventType": "complete", "run": {"runId": 7}, "x": NaN,'
    bent += (
        ' "inputs": null, "outputs": {"namespace": "db", "name": "half \\ud83d", "facets": {"schema": []}}}'
    )
    graph = read_lineage([str(save(bent))]).graph
    assert [(job.name, job.state) for job in graph.jobs] == [("j", "COMPLETED")]
    assert [each.name for each in graph.datasets] == ["half ?"]


FIRST = lines(EVENTS[:1])


def nested(levels):
    return '{"job": {"name": "j"}, "x": ' + "[" * (levels - 1) + "]" * (levels - 1) + "}\n"


BROKEN = {
    "cut-off.jsonl": (FIRST + FIRST[:80] + "\n" + FIRST, "line 2: not valid JSON: it is cut off"),
    "cut-after-a-key.jsonl": (FIRST + '{"job":\n' + FIRST + FIRST, "line 2"),
    "cut-at-the-end.jsonl": (FIRST + "\n" + FIRST[:-2] + "\n", "line 3: not valid JSON: it is cut off"),
    "prose.jsonl": (FIRST + "oops\n" + FIRST, "line 2: not valid JSON"),
    "prose-first.jsonl": ("oops\n" + FIRST, "line 1: not valid JSON"),
    "comma.json": ('{\n "job": {"name": "j"}\n "run": {}\n}', "line 3: not valid JSON: expecting ','"),
    "array.json": (f"[{FIRST},", "line 2: not valid JSON: the array is cut off"),
    "number.jsonl": (FIRST + "42\n", "line 2: not an OpenLineage event"),
    "other.jsonl": (FIRST + '{"order_id": 1}\n', "line 2: not an OpenLineage event: it has neither"),
    "unnamed.jsonl": (
        lines([event("j", inputs=[{"namespace": "db"}])]),
        "line 1: not an OpenLineage event: one of its inputs",
    ),
    "cut.log": ("INFO a\nINFO ConsoleTransport: " + FIRST[:80] + "\nINFO b\n", "line 2: not valid JSON"),
    "cyrillic.jsonl": (
        (FIRST + lines([event("отчёт")])).encode("cp1251"),
        "line 2: the text is not valid UTF-8",
    ),
    "cut.gz": (gzip.compress(LINES.encode())[:-20], "gzip file is damaged"),
    "deep.jsonl": (FIRST + nested(201), "line 2: an event is nested deeper than 200"),
    "deepest.jsonl": (nested(100_000), "line 1: an event is nested deeper than 200"),
    "newer.json": ('{"version": 2, "jobs": []}', "version 2 is newer"),
    "wrong.json": ('{"version": 1, "jobs": [{"name": 3}]}', "not a valid saved graph"),
    "empty.jsonl": ("", "no OpenLineage events"),
    "empty.json": ("[]", "no OpenLineage events"),
    "quiet.log": ("INFO nothing happened\n", "no OpenLineage events"),
    "empty-graph.json": ('{"version": 1, "jobs": []}', "no OpenLineage events"),
}


@pytest.mark.parametrize("name", BROKEN)
def test_a_broken_file_exits_2_with_its_name_and_cause(save, cli, name):
    content, words = BROKEN[name]
    ran = cli("graph", "--from", save(content, name))
    assert (ran.code, ran.out) == (2, "")
    assert name in ran.err
    assert words in ran.err


def test_events_at_the_limits_are_taken_and_a_larger_one_is_refused(save):
    def sized(mebibytes):
        return gzip.compress(lines([event("j", sql="x" * int(mebibytes * 2**20))]).encode(), compresslevel=1)

    assert len(list(read_path(save(nested(200))))) == len(list(read_path(save(sized(31.9))))) == 1
    with pytest.raises(InputError, match=r"line 1: .* 32 MiB"):
        list(read_path(save(sized(32.1))))


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["graph", "--from", "absent.jsonl"], "absent.jsonl does not exist"),
        (["graph", "--from", ""], "empty string"),
        (["graph", "--from", "events.jsonl", "--at", "01/02/2025"], "is not a time"),
        (["graph", "--from", "events.jsonl", "--at", "2020-01-01"], "No event is as old as"),
        (["graph", "--from", "events.jsonl", "--rename", "(", "x"], "--rename: cannot replace"),
        (["graph", "--from", "saved.json", "--at", at(0)], "a saved graph holds none"),
        (["why", "summary", "--from", "saved.json"], "a saved graph holds none"),
        (["history", "summary", "--from", "saved.json"], "a saved graph holds none"),
    ],
)
def test_bad_options_exit_2(save, cli, arguments, words):
    cli("graph", "--from", save(EVENTS), "--json", "--output", "saved.json")
    ran = cli(*arguments)
    assert ran.code == 2
    assert words in ran.err


def test_a_name_cannot_drive_the_terminal(save, cli):
    ran = cli("graph", "--from", save([event("a\x1b[2J\nb", outputs=[dataset("t")])]))
    assert ran.out.splitlines()[0] == "a\\x1b[2J\\nb  [COMPLETED]"


def test_the_graph_as_text(save, cli):
    assert cli("graph", "--from", save(shop()[:2])).out == (
        "produce  [COMPLETED]\n"
        "└─ writes orders  (db)\n"
        "     email     string\n"
        "     price     decimal(10,2)\n"
        "     supplier  string\n"
        "\n"
        "ingest  [RUNNING]\n"
        "├─ reads  orders  (db)\n"
        "└─ writes shop.orders  (s3://warehouse::shop/orders)\n"
        "     customer  STRING          ← email (masked)\n"
        "     price     DECIMAL(10, 2)  ← price\n"
        "     supplier  STRING          ← supplier\n"
        "     (filter: price)\n"
        "\n"
        "2 jobs, 2 datasets, 3 edges, 4 column edges\n"
    )
