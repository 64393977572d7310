import json
from datetime import UTC, datetime
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from jobs.orders import MAX_BYTES, Malformed, Order, parse

FIELDS = {
    "order_id": '"1"',
    "customer_email": '"a@example.com"',
    "item": '"kettle"',
    "price": "12.5",
    "supplier": '"Acme"',
    "bid_time": '"2026-01-01T00:00:05Z"',
}


def record(**changes):
    pairs = (f'"{name}": {text}' for name, text in {**FIELDS, **changes}.items() if text is not None)
    return ("{" + ", ".join(pairs) + "}").encode()


def test_an_order():
    time = datetime(2026, 1, 1, 0, 0, 5, tzinfo=UTC)
    assert parse(b" \n" + record() + b"\r\n") == Order(
        "1", "a@example.com", "kettle", Decimal("12.5"), "Acme", time
    )


@pytest.mark.parametrize(
    ("text", "price"),
    [
        ("7", "7.00"),
        ("1.500", "1.50"),
        ("15e-1", "1.50"),
        ("0e999", "0.00"),
        ("-99999999.99", "-99999999.99"),
    ],
)
def test_a_price_is_any_spelling_of_whole_cents(text, price):
    assert str(parse(record(price=text)).price) == price


def test_a_time_is_cut_to_microseconds_so_it_stays_in_its_window():
    order = parse(record(bid_time='"2026-01-01T00:00:04.999999999+00:00"'))
    assert order.bid_time == datetime(2026, 1, 1, 0, 0, 4, 999999, tzinfo=UTC)


def test_the_size_limit_is_exact():
    assert parse(record().ljust(MAX_BYTES)).item == "kettle"
    with pytest.raises(Malformed, match="larger than 64 KiB"):
        parse(record().ljust(MAX_BYTES + 1))


MALFORMED = [
    (None, "tombstone"),
    (b"", "not JSON"),
    (record()[:-1], "not JSON"),
    (record() + record(), "not JSON"),
    (b"\xef\xbb\xbf" + record(), "not JSON"),
    (record().replace(b"Acme", b"Acm\xe9"), "not UTF-8"),
    (b"[" + record() + b"]", "not a JSON object"),
    (b"[" * 60_000, "nested too deeply"),
    (record(item=None, price=None), "missing item, price"),
    (record(note='""'), "unknown field"),
    (record()[:-1] + b', "price": 1}', "duplicate field"),
    (record(item="null"), "item is not a string"),
    (record(order_id="1"), "order_id is not a string"),
    (record(item='"\\ud800"'), "item is not valid Unicode"),
    *[(record(price=text), "price is not a number") for text in ('"1"', "true", "null", "NaN", "-Infinity")],
    *[(record(price=text), "price has more than two decimals") for text in ("1.001", "1e-999")],
    *[(record(price=text), "price is out of range") for text in ("100000000", "-1e999")],
    *[(record(price=text), "number too long") for text in ("1e1000", "1." + "0" * 63, "9" * 5000)],
    *[
        (record(bid_time=f'"{text}"'), "bid_time is not ISO 8601 in UTC")
        for text in (
            "2026-01-01T00:00:05",
            "2026-01-01T01:00:05+01:00",
            "2026-01-01T24:00:00Z",
            "２026-01-01T00:00:05Z",
        )
    ],
    (record(bid_time='"2026-02-30T00:00:00Z"'), "bid_time is not a real date and time"),
    (record(bid_time='"1969-12-31T23:59:59Z"'), "bid_time is out of range"),
    (record(bid_time='"2200-01-01T00:00:00Z"'), "bid_time is out of range"),
]


@pytest.mark.parametrize(("value", "reason"), MALFORMED, ids=[reason for _, reason in MALFORMED])
def test_malformed_records(value, reason):
    with pytest.raises(Malformed) as raised:
        parse(value)
    assert raised.value.reason == reason


@settings(derandomize=True, max_examples=500, deadline=None, database=None)
@given(
    st.integers(0, len(record())),
    st.integers(0, 3),
    st.binary(max_size=3) | st.text('019.e-"\\{}').map(str.encode),
)
def test_a_damaged_record_is_malformed_or_read_as_json_reads_it(start, length, junk):
    value = record()[:start] + junk + record()[start + length :]
    try:
        order = parse(value)
    except Malformed as error:
        assert "example.com" not in error.reason
    else:
        plain = json.loads(value, parse_float=Decimal)
        assert order._asdict() == {**plain, "bid_time": datetime.fromisoformat(plain["bid_time"])}
