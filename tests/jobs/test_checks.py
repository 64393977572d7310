"""The data checks, on a topic small enough to add up by eye."""

import base64
import hashlib
import itertools
import json
from collections import Counter
from datetime import UTC, date, datetime
from decimal import Decimal
from types import SimpleNamespace

import checks
import orders
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from producer.generator import generate

MIDNIGHT_MS = 1_767_225_600_000  # 2026-01-01


def order(order_id, customer, price, supplier, time):
    return (
        f'{{"order_id":"{order_id}","customer_email":"{customer}@example.com","item":"mug",'
        f'"price":{price},"supplier":"{supplier}","bid_time":"{time}Z"}}'
    ).encode()


TOPIC = [
    (1_000, order("a", "ann", "10.10", "Acme", "2026-01-01T00:00:01")),
    (64_999, order("b", "ann", "0.20", "Acme", "2026-01-01T00:00:04.999")),  # Exactly 60 s: not late.
    (5_000, order("c", "bob", "7", "Acme", "2026-01-01T00:00:05")),
    (59_001, order("d", "bob", "3.33", "Bolt", "2025-12-31T23:59:59")),  # Late by a millisecond.
    (0, b"\xffoops"),
    (0, None),
    (0, b'{"price":1,"price":2}'),
]


def lake_row(order_id, customer, price, supplier, *time):
    return {
        "order_id": order_id,
        "customer_hash": hashlib.sha256(f"{customer}@example.com".encode()).hexdigest(),
        "item": "mug",
        "price": Decimal(price),
        "supplier": supplier,
        "bid_time": datetime(*time, tzinfo=UTC),
    }


def archived(offset, delay_ms, value, whole):
    kafka = {"partition": 0, "offset": offset, "timestamp": MIDNIGHT_MS + delay_ms, "key": "k"}
    if whole:
        return json.dumps({"_raw": value and base64.b64encode(value).decode(), "_kafka": kafka}).encode()
    return value[:-1] + b',"_kafka":%b}' % json.dumps(kafka).encode()


def window(start, end, total, count):
    return (
        f'{{"window_start":"2026-01-01T00:00:{start}Z","window_end":"2026-01-01T00:00:{end}Z",'
        f'"supplier":"Acme","total_price":{total},"order_count":{count}}}'
    ).encode()


def rejection(payload, reason):
    return json.dumps({"payload": payload, "reason": reason}).encode()


def day(supplier, bid_date, order_count, customer_count, revenue):
    return dict(locals(), revenue=Decimal(revenue))


class Stores:
    """A `lab.testing.Data` over lists."""

    def __init__(self):
        self.reads = Counter()
        self.topic = TOPIC
        self.held = {
            "archive": [archived(at, *record, whole=at > 3) for at, record in enumerate(TOPIC)],
            "lake": [
                lake_row("d", "bob", "3.33", "Bolt", 2025, 12, 31, 23, 59, 59),
                lake_row("c", "bob", "7.00", "Acme", 2026, 1, 1, 0, 0, 5),
                lake_row("b", "ann", "0.20", "Acme", 2026, 1, 1, 0, 0, 4, 999_000),
                lake_row("a", "ann", "10.10", "Acme", 2026, 1, 1, 0, 0, 1),
            ],
            "rejected": [
                rejection(TOPIC[3][1].decode(), "late"),
                rejection("\\xffoops", "not UTF-8"),
                rejection(None, "tombstone"),
                rejection('{"price":1,"price":2}', "duplicate field"),
            ],
            "stats": [window("05", "10", 7, 1), window("00", "05", 10.1, 1), window("00", "05", 10.3, 2)],
            "summary": [
                day("Acme", date(2026, 1, 1), 3, 2, "17.30"),
                day("Bolt", date(2025, 12, 31), 1, 1, "3.33"),
            ],
        }

    def records(self, name):
        self.reads[name] += 1
        held = self.topic if name == "orders" else [(0, value) for value in self.held[name]]
        for offset, (delay_ms, value) in enumerate(held):
            yield SimpleNamespace(
                partition=0, offset=offset, timestamp=MIDNIGHT_MS + delay_ms, key=b"k", value=value
            )

    def lines(self, name):
        return iter(self.held[name])

    rows = lines


def check(name, stores):
    return getattr(checks, f"check_{name}")(stores)


def test_right_stores_pass_with_one_pass_over_the_topic():
    stores = Stores()
    assert {name: check(name, stores) for name in stores.held} == {
        "archive": "7 records",
        "lake": "4 orders",
        "rejected": "4 records, 1 of them late",
        "stats": "2 windows",
        "summary": "2 rows, revenue 20.63",
    }
    assert stores.reads["orders"] == 1


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("archive", (b"10.10", b"10.11"), r"partition 0 offset 0 has .*10\.11.*, not .*10\.1'"),
        ("archive", (b'"k"', b'"x"'), "key b'x'"),
        ("archive", (b"01000,", b"01001,"), "timestamp 1767225601001"),
        ("archive", (b"_kafka", b"kafka"), "wrong format"),
        ("lake", {"price": Decimal("3.34")}, r"order 'd' has <price 3\.34.*, not <price 3\.33"),
        ("lake", {"customer_hash": "bob@example.com"}, r"^[^@]*order 'd' has [^@]*\(an email\)[^@]*$"),
        ("lake", {"price": None}, "wrong format"),
        ("rejected", (b"3.33", b"3.34"), r"3\.34.*, not .*3\.33"),
        ("rejected", (b'"late"', b'"slow"'), "has <malformed.*, not <late"),
        ("stats", (b": 7", b":7.01"), r"'Acme' from 2026-01-01T00:00:05Z has .*7\.01.*, not .*7\.00"),
        ("stats", (b": 7", b":7.001"), r"7\.001"),
        ("summary", {"revenue": Decimal("17.31")}, r"'Acme' on 2026-01-01 has .*17\.31.*, not .*17\.30"),
        ("summary", {"customer_count": 3}, "customer_count 3"),
    ],
)
def test_one_changed_value_fails(name, change, message):
    stores = Stores()
    first = stores.held[name][0]
    if isinstance(change, dict):
        stores.held[name][0] = first | change
    else:
        stores.held[name][0] = first.replace(b":7,", b": 7,").replace(*change)
    with pytest.raises(AssertionError, match=message):
        check(name, stores)


@pytest.mark.parametrize("name", Stores().held)
def test_a_missing_record_fails(name):
    stores = Stores()
    del stores.held[name][0]
    with pytest.raises(AssertionError, match=r"expected \d \w+, found \d; .* is missing$"):
        check(name, stores)


@pytest.mark.parametrize("name", ["archive", "lake", "rejected", "summary"])
def test_a_doubled_record_fails(name):
    stores = Stores()
    stores.held[name].append(stores.held[name][0])
    with pytest.raises(AssertionError, match="is there 2 times"):
        check(name, stores)


def test_an_order_counted_twice_in_a_window_fails():
    stores = Stores()
    stores.held["stats"].append(window("05", "10", 14, 2))
    with pytest.raises(AssertionError, match=r"total_price 14\.00, order_count 2"):
        check("stats", stores)


def test_totals_that_are_no_text_fail_even_when_later_ones_replace_them():
    stores = Stores()
    stores.held["stats"].insert(0, window("05", "\\ud800", 7, 1))
    with pytest.raises(AssertionError, match="wrong format"):
        check("stats", stores)


def test_the_archive_may_keep_an_odd_object_in_either_form_but_not_an_order():
    stores = Stores()
    stores.held["archive"][6] = archived(6, *TOPIC[6], whole=False)
    assert check("archive", stores) == "7 records"
    stores.held["archive"][0] = archived(0, *TOPIC[0], whole=True)
    with pytest.raises(AssertionError, match="in _raw"):
        check("archive", stores)


def test_the_archive_may_give_a_key_as_base64():
    stores = Stores()
    stores.held["archive"][0] = stores.held["archive"][0].replace(b'"k"', b'null, "key_base64": "aw=="')
    assert check("archive", stores) == "7 records"


def test_a_store_that_is_far_behind_costs_no_second_pass():
    stores = Stores()
    stores.topic = [(0, record.value) for record in generate(8000, seed=1, start=0)]
    with pytest.raises(AssertionError, match="expected 7,920 orders, found 4"):
        check("lake", stores)
    assert stores.reads["orders"] == 1


SPELLINGS = st.sampled_from(
    [
        *("null", "true", "NaN", '"1"', "[]", "{}", '""', '"\\ud800"', '"\\ud83d\\ude00"', "-0", "0e999"),
        *("1.500", "15e-1", "1.005", "99999999.99", "100000000", "-99999999.99", "1e0001", "1e999"),
        *("99999999.999", "1e-999", "1." + "0" * 63, '"1969-12-31T23:59:59Z"', '"2200-01-01T00:00:00Z"'),
        *('"2026-02-30T00:00:00Z"', '"2026-01-01T24:00:00Z"', '"2026-01-01T00:00:00.123456789+00:00"'),
    ]
)


@settings(max_examples=400, derandomize=True, deadline=None)
@given(st.sampled_from([*orders.FIELDS, "extra"]), SPELLINGS, st.sampled_from(["", "", "", " \n", "\ufeff"]))
def test_checks_and_jobs_agree_on_what_is_an_order(field, spelling, prefix):
    fields = {name: json.dumps(value) for name, value in json.loads(TOPIC[0][1]).items()} | {field: spelling}
    value = (prefix + "{" + ",".join(f'"{name}":{text}' for name, text in fields.items()) + "}").encode()
    try:
        count = len([orders.parse(value)])
    except orders.Malformed:
        count = 0
    stores = Stores()
    stores.topic, stores.held["lake"] = [(0, value)], [{}]
    with pytest.raises(AssertionError, match=f"expected {count} orders"):
        check("lake", stores)


EDITS = [b"", b" ", b"0", b"9", b"-", b".", b"e", b'"', b"\\", b"\\u0041", b"\t", b"\x7f", b"\xff", b"\n"]
EDITS += [b",", b"}", b"'", "é".encode(), "٣".encode(), b"\xed\xa0\x80", b"x" * checks.MAX_BYTES]


def test_the_shortcuts_give_what_the_rules_give(monkeypatch):
    line = archived(0, *TOPIC[0], whole=False).replace(b": ", b":").replace(b", ", b",")
    readers = [
        (
            TOPIC[0][1],
            checks._usual_order,
            lambda value: checks._usual_order(value) or checks._any_record(value),
        ),
        (line, checks._usual_line, checks._archived_line),
        (window("00", "05", "10.10", 1), checks._usual_window, checks._window),
    ]

    def meanings():
        for usual, _, read in readers:
            cuts = itertools.product(range(len(usual) + 1), (0, 1), EDITS)
            yield from checks._read((usual[:at] + new + usual[at + cut :] for at, cut, new in cuts), read)

    assert all(shortcut(usual) for usual, shortcut, _ in readers)
    quick = list(meanings())
    monkeypatch.setattr(checks, "_parts", lambda *_: None)
    assert quick == list(meanings())


def test_windows_that_went_to_disk_still_count(monkeypatch):
    monkeypatch.setattr(checks, "HELD", 1)
    stores = Stores()
    assert check("stats", stores) == "2 windows"
    stores.held["stats"].append(window("00", "05", "10.10", 1))
    with pytest.raises(AssertionError, match=r"total_price 10\.10, order_count 1"):
        check("stats", stores)
