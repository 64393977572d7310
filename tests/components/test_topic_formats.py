"""Topics of JSON and of Avro, with a broker and a registry in memory.

apicurio.json has two records that Apicurio's converter wrote, and the real registry's answers about them.
"""

import json
import random
from datetime import UTC, date, datetime, time
from decimal import Decimal
from pathlib import Path
from types import SimpleNamespace
from uuid import UUID

import msgspec
import pytest

from lab.components.kafka.store import TopicSpec, TopicStore
from lab.components.kafka.topics import Topics
from lab.components.schema_registry.client import Registry
from lab.core.endpoints import Endpoints
from lab.core.errors import InputError
from lab.core.progress import Progress
from lab.core.store import Clients, Record, UnreadableError
from lab.lifecycle.home import Home
from lab.lifecycle.seeds import read_seeds
from lab.lifecycle.session import load_lab
from tests.private_data.test_check import checks_of

RECORDED = json.loads(Path(__file__).with_name("apicurio.json").read_text())
CHANGES = {name: bytes.fromhex(each) for name, each in RECORDED["records"].items()}
CHANGE = CHANGES["dereferenced"]
EMAIL, SECOND = "a@b.example", datetime(1970, 1, 1, 0, 0, 1, tzinfo=UTC)
EVERY_TYPE = {
    "id": ("long", 2**62),
    "small": ("int", -1),
    "yes": ("boolean", True),
    "half": ("float", 0.5),
    "tenth": ("double", 0.1),
    "price": ("decimal(10,2)", Decimal("-12.50")),
    "day": ("date", date(1969, 12, 31)),
    "at": ("time", time(1, 2, 3, 4000)),
    "local": ("timestamp", datetime.fromisoformat("2026-01-02 03:04:05.006")),
    "instant": ("timestamptz", SECOND),
    "name": ("string", "José 🙂"),
    "token": ("uuid", UUID(int=7)),
    "blob": ("binary", b"\0\xff"),
    "pair": ("fixed[2]", b"ab"),
    "home": ({"home": {"city": "string"}}, {"home": {"city": "Oslo"}}),
    "lines": ([{"count": "int"}], [{"count": 1}, None]),
}


@pytest.fixture(autouse=True)
def registry(monkeypatch):
    answers = dict(RECORDED["answers"])

    def ask(self, method, path, body=None):
        if method == "GET":
            return answers.get(path)
        answers[f"schemas/ids/{100 + len(answers)}"] = body
        return {"id": 99 + len(answers)}

    monkeypatch.setattr(Registry, "_ask", ask)
    return answers


def topic(*values, name="people", keys=None, **spec):
    records = [Record(0, n, n, keys and keys[n], value) for n, value in enumerate(values)]
    broker = SimpleNamespace(
        names=lambda: {name},
        bounds=lambda names: ({(name, 0): 0, (name, 1): 0}, {}),
        between=lambda *_: iter(records),
        consume=lambda *_: (SimpleNamespace(**each._asdict(), headers=[]) for each in records),
        append=lambda name, more: records.extend(more),
    )
    clients = Clients(Endpoints("lab", {}))
    clients._open[Topics] = broker
    store = TopicStore(msgspec.convert({"topic": name, "format": "avro", **spec}, TopicSpec), clients)
    store.is_named = lambda node: node.name == name
    return store


@pytest.mark.parametrize("form", CHANGES)
def test_a_change_is_read_with_its_logical_types_and_a_tombstone_as_none(form):
    change, tombstone = topic(CHANGES[form], None, keys=[b"plain", b"\0\0\0\0\0\0\0\1"]).read()
    assert (change.key, tombstone.key, tombstone.value) == (b"plain", b"\0\0\0\0\0\0\0\1", None)
    assert change.value["after"] == {
        "id": 1,
        "email": EMAIL,
        "amount": Decimal("12.50"),
        "at": SECOND,
        "micro": SECOND.replace(tzinfo=None),
        "day": date(1970, 1, 4),
        "zoned": "2026-01-01T00:00:00Z",
    }


def test_a_query_sees_a_change_as_its_tables_row():
    table = topic(None, CHANGE).arrow()
    assert table.column_names[:2] == ["id", "email"]
    assert table.column_names[-6:] == ["_op", "_before", "_key", "_partition", "_offset", "_timestamp"]
    assert table.select(["email", "_op", "_offset"]).to_pylist() == [
        {"email": None, "_op": None, "_offset": 0},
        {"email": EMAIL, "_op": "c", "_offset": 1},
    ]
    assert topic(columns={"id": "long"}).arrow().column_names[:2] == ["id", "_key"]


def test_a_date_beyond_pythons_is_read_as_its_number(registry):
    days = {"type": "int", "connect.name": "io.debezium.time.Date"}
    registry["schemas/ids/9"] = {"schema": json.dumps(days)}
    assert [each.value for each in topic(b"\0\0\0\0\x09\xfe\xff\xff\xff\x0f").read()] == [2**31 - 1]


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        (b'{"email": "x"}', "does not begin with the id of a schema"),
        (b"", "does not begin with the id of a schema"),
        (b"\0\0\0\0\x63\0", "the registry has no Avro schema"),
        (CHANGE[:-9], "does not fit the schema"),
        (CHANGE + b"more", "does not fit the schema"),
    ],
)
def test_what_cannot_be_decoded_is_named_and_never_counts_as_clean(value, cause):
    with pytest.raises(UnreadableError, match=f"offset 1 of partition 0 of people .*{cause}"):
        list(topic(CHANGE, value).read())
    [check] = checks_of({"people": [{"email": ["nobody@example.com"]}], "copy": topic(value, name="copy")})
    assert check.status == "failed"
    assert cause in check.detail


def test_damaged_records_are_read_or_refused():
    choose, refused = random.Random(1), 0
    for _ in range(500):
        damaged = bytearray(CHANGE)
        damaged[choose.randrange(len(damaged))] = choose.randrange(256)
        try:
            list(topic(bytes(damaged)).read())
        except UnreadableError:
            refused += 1
    assert 100 < refused < 500


def test_private_values_are_taken_from_changes_and_found_in_them():
    [leak] = checks_of({"people": topic(CHANGE, None), "copy": topic(CHANGE, name="copy")})
    assert leak.status == "failed"
    assert "values of people.email are in copy.email: 1 row" in leak.detail
    [clean] = checks_of({"people": [{"email": ["nobody@example.com"]}], "copy": topic(CHANGE, name="copy")})
    assert clean.status == "passed"


def test_an_avro_seed_is_read_back_as_it_was_also_after_lab_prove_has_copied_it():
    columns = {name: kind for name, (kind, _) in EVERY_TYPE.items()}
    rows = [{name: value for name, (_, value) in EVERY_TYPE.items()}, dict.fromkeys(columns) | {"id": 1}]
    seeded, copy = (topic(columns=columns, key=["id"]) for _ in range(2))
    assert seeded.is_empty()
    seeded.load(rows)
    copy.write(list(seeded.documents()))
    for store in (seeded, copy):
        assert [(each.key, each.value) for each in store.read()] == [({"id": r["id"]}, r) for r in rows]
        assert store.arrow().select(list(columns)).to_pylist() == rows


@pytest.mark.parametrize(
    ("form", "cells", "cause"),
    [
        ("avro", {"at": "2026-01-01T00:00:00.0001Z"}, "line 2: column at is finer than the milliseconds"),
        ("json", {"note": "x" * 1_000_000}, "line 2: the row has more than the 1,000,000 bytes"),
    ],
    ids=["time", "size"],
)
def test_a_row_that_the_topic_cannot_keep_is_refused_before_a_server_starts(tmp_path, form, cells, cause):
    dataset = {"topic": "t", "format": form, "columns": {"at": "timestamptz", "note": "string"}}
    document = {"version": 1, "pipelines": {}, "datasets": {"t": dataset | {"seed": "t.jsonl"}}}
    (tmp_path / "lab.yaml").write_text(json.dumps(document))
    fine = {"at": "2026-01-01T00:00:00.001Z", "note": "fine"}
    (tmp_path / "t.jsonl").write_text(f"{json.dumps(fine)}\n{json.dumps(fine | cells)}\n")
    with pytest.raises(InputError, match=cause):
        read_seeds(load_lab(tmp_path / "lab.yaml"), Home(tmp_path / "home"), Progress())


def test_lab_prove_cannot_write_changes_back():
    with pytest.raises(InputError, match="no changes or tombstones"):
        topic(columns={"id": "long"}).write(list(topic(CHANGE).documents()))


def test_a_json_seed_keeps_each_key_in_one_partition_and_the_files_order():
    store = topic(format="json", columns={"id": "int", "turn": "int"}, key=["id"])
    rows = [{"id": turn % 10, "turn": turn} for turn in range(30)]
    store.load(rows)
    places = {(each.key, each.partition) for each in store.read()}
    assert sorted(key for key, _ in places) == [b'{"id":%d}' % each for each in range(10)]
    assert {partition for _, partition in places} == {0, 1}
    assert store.arrow().select(["id", "turn"]).to_pylist() == rows


@pytest.mark.parametrize(
    ("keys", "cause"),
    [("seed: lab.yaml", "seed needs `columns`"), ("columns: {a: [{b-c: int}]}", "'b-c' cannot be the name")],
)
def test_mistakes_in_an_avro_topic(tmp_path, keys, cause):
    text = f"version: 1\npipelines: {{}}\ndatasets:\n  t: {{topic: t, format: avro, {keys}}}\n"
    (tmp_path / "lab.yaml").write_text(text)
    with pytest.raises(InputError, match=cause):
        load_lab(tmp_path / "lab.yaml")
