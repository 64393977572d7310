"""`--input FILE`: files as people save them give the same orders, or a message with line and cause."""

import csv
import io
import json
import subprocess
from contextlib import suppress
from datetime import UTC, datetime
from decimal import Decimal

import orders
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lineage_seeds import SeedError, _text
from producer.order_file import read_orders

from tests.jobs.producing import COMMAND, environment

HEADER = "order_id,customer_email,item,price,supplier,bid_time\n"
FIRST = "007,ann@example.com,mug,12.50,Café Nord,2025-03-01T09:00:01Z\n"
SECOND = '8,bob@example.com,"lamp, tall",1259.99,Müller,2025-03-14T15:30:00Z\n'
CLEAN = HEADER + FIRST + SECOND
VALUES = [
    '{"order_id":"007","customer_email":"ann@example.com","item":"mug","price":12.50,'
    '"supplier":"Café Nord","bid_time":"2025-03-01T09:00:01.000Z"}',
    '{"order_id":"8","customer_email":"bob@example.com","item":"lamp, tall","price":1259.99,'
    '"supplier":"Müller","bid_time":"2025-03-14T15:30:00.000Z"}',
]
ARRAY = f"[\n{VALUES[0]},\n{VALUES[1]}\n]"
quick = settings(max_examples=150, derandomize=True, deadline=None)


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("own") / "orders.txt"

    def read(content, warn=lambda message: None):
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_orders(path, warn)

    return read


def table(column, *cells):
    rows = [json.loads(VALUES[0]) | {"order_id": place, column: cell} for place, cell in enumerate(cells)]
    stream = io.StringIO()
    csv.DictWriter(stream, orders.FIELDS).writerows(rows)
    return HEADER + stream.getvalue()


def column_of(records, column):
    return [getattr(each, column) for each in sorted(orders.parse(record.value) for record in records)]


SAVED = {
    "clean": CLEAN,
    "rows swapped, no last line end": (HEADER + SECOND + FIRST).rstrip(),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "German Excel": (
        "sep=;\r\nBestellungen, März;;;;;\r\n\r\n"
        "Bid Time;Order ID;Customer-Email;ITEM;Price (EUR);Supplier;;\r\n"
        '01.03.2025 09:00:01;="007";ann@example.com;mug;12,5;Café Nord;;\r\n;;;;;;;\r\n'
        "14.03.25 15:30;8;bob@example.com;lamp, tall;1.259,99 €;Müller;;\r\nSumme;;;;1.272,49;\r\n"
    ).encode("cp1252"),
    "tabs": CLEAN.replace(",", "\t").replace('"lamp\t tall"', "lamp, tall"),
    "padded": CLEAN.replace(",", " , ").replace("lamp , ", "lamp,"),
    "index column": f",{HEADER}0,{FIRST}1,{SECOND}",
    "two exports joined": f"\ufeff{HEADER}{FIRST}\ufeff{HEADER}{SECOND}",
    "footer": f"{CLEAN}\n(2 rows)\n",
    "fenced": f"```csv\n{CLEAN}```\n",
    "JSON Lines": "\n\n".join(reversed(VALUES)),
    "JSON array": ARRAY,
    "JSON wrapped": f'{{"count": 2, "tags": [1], "data": {{"next": null, "orders": {ARRAY}}}}}',
    "JSON, other types": ARRAY.replace('"8"', "8").replace("12.50", '"12,50"').replace("order_id", "orderId"),
    "JSON by column": json.dumps(
        {name: {at: json.loads(value)[name] for at, value in enumerate(VALUES)} for name in orders.FIELDS}
    ),
    **{
        name: CLEAN.encode(name)
        for name in ("utf-8-sig", "utf-16", "utf-16-be", "utf-32", "mac_roman", "cp850")
    },
}


@pytest.mark.parametrize("name", SAVED)
def test_the_same_orders_however_they_were_saved(read, name):
    records = read(SAVED[name])
    assert [record.value.decode() for record in records] == VALUES
    assert [record[:2] for record in records] == [(1740819601000, b"007"), (1741966200000, b"8")]


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("cp1252", ["Søren’s – Ærø", "Größe 5 £3", "São João"]),
        ("cp1250", ["Łódź", "Książka"]),
        ("cp1251", ["Настольная лампа", "Большая кружка для чая", "Записная книжка"]),
    ],
)
def test_a_code_page_is_named_in_a_warning(read, encoding, names):
    warnings = []
    content = table("supplier", *names).encode(encoding)
    assert column_of(read(content, warnings.append), "supplier") == names
    assert f"read as {encoding}" in warnings[0]


@pytest.mark.parametrize(
    ("cells", "prices"),
    [
        (["$1,234.50", "7", ".5", "1.25E+01"], ["1234.50", "7", "0.50", "12.50"]),
        (["1 234,50", "1'234.50", "12,-", "1,23,456.00"], ["1234.50", "1234.50", "12", "123456"]),
        (["(3.10)", "−3.10", "3.10-", "-$3.10"], ["-3.10"] * 4),
        (["1,250", "3.5"], ["1250", "3.5"]),
        (["1,250", "3,5"], ["1.25", "3.5"]),
        (["19.990000000000002", "0.500", "4.2000"], ["19.99", "0.50", "4.20"]),
    ],
)
def test_prices(read, cells, prices):
    assert column_of(read(table("price", *cells)), "price") == [Decimal(each) for each in prices]


@pytest.mark.parametrize(
    "cell",
    [
        *("2025-03-14 15:30", "2025-03-14T16:30:00+01:00", "2025-03-14 10:30:00 -0500", "20250314T153000Z"),
        *("2025-03-14 15:30:00 UTC", "2025-03-14 15:30:00+00", "2025/3/14 15:30", "20250314153000"),
        *(
            "14/03/2025 15:30",
            "3/14/25 3:30 PM",
            "14-03-2025 15:30",
            "14-Mar-25 15:30",
            "14. März 2025, 16:30 CET",
        ),
        *("March 14th, 2025 at 3:30 p.m.", "Fri, 14 Mar 2025 15:30:00 GMT", "Fri Mar 14 15:30:00 UTC 2025"),
        *("Fri Mar 14 2025 16:30:00 GMT+0100 (Central European Standard Time)", "2025年3月14日 15:30"),
        *("1741966200", "1741966200000", "45730.645833", "45730,6458333333"),
    ],
)
def test_times(read, cell):
    assert column_of(read(table("bid_time", cell)), "bid_time") == [datetime(2025, 3, 14, 15, 30, tzinfo=UTC)]


@pytest.mark.parametrize(("later", "month"), [("13/04/2025", 4), ("04/13/2025 12:00 AM", 3)])
def test_a_later_row_shows_whether_the_day_comes_first(read, later, month):
    times = column_of(read(table("bid_time", "03/04/2025", later)), "bid_time")
    assert times == [datetime(2025, month, 7 - month, tzinfo=UTC), datetime(2025, 4, 13, tzinfo=UTC)]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (table("bid_time", "04/04/2025", "03/04/2025"), "line 3: bid_time '03/04/2025' is ambiguous"),
        (table("bid_time", "13/04/2025", "04/13/2025"), "line 3: bid_time has the day first in"),
        (table("bid_time", "2025-02-30"), "line 2: bid_time '2025-02-30' is not a date"),
        (table("bid_time", "2025-03-14 15:30 IST"), "line 2: .* in a known zone"),
        (table("bid_time", "15:30"), "line 2: bid_time '15:30' is not a date"),
        (table("bid_time", "1969-12-31"), "line 2: .* years 1970 to 2199"),
        (table("price", "5", "1.250"), "line 3: price '1.250' could be 1.25 or 1250"),
        (table("price", "5.5", "1.255"), "line 3: .* more than 2 decimals"),
        (table("price", "$5", "5 €"), "line 3: price '5 €' is in EUR"),
        (table("price", "1e999"), "line 2: .* is beyond"),
        (table("price", "12%"), "line 2: price '12%' is not a number"),
        (table("item", "two\nlines", ""), "line 4: item has no value"),
        (table("item", "x" * 70_000), "line 2: .* larger than 64 KiB"),
        (CLEAN + FIRST, "line 4: order_id '007' is on line 2 too"),
        (CLEAN.replace("12.50", "12,50"), "line 2: 7 cells"),
        (CLEAN.replace('tall"', "tall"), "line 3: a quoted cell does not end"),
        (HEADER + "see below\n" + FIRST, "line 2: 'see below' is not a row"),
        (CLEAN.replace("price", "price (cents)"), "line 1: there is no price"),
        (CLEAN.replace("item", "Price"), "line 1: price is there twice"),
        (CLEAN.encode().replace("ü".encode(), b"\xfc"), "line 3: the text's encoding is damaged"),
        (FIRST, "line 1: no header"),
        (HEADER, "holds no orders"),
        ("", "it is empty"),
        (b"PK\x03\x04", "it is a workbook"),
        (ARRAY[:-2], "line 3: not JSON"),
        (ARRAY.replace('"Müller"', "null"), "line 3: supplier has no value"),
        (f'{{"orders":\n{ARRAY.replace("1259.99", "true")}}}', "line 4: price is neither text nor a number"),
        (ARRAY.replace("mug", "\\ud800"), "line 2: item .* is not whole text"),
        (f'{{"a": {ARRAY}, "b": {ARRAY}}}', "several lists"),
        ("[" * 100_000, "nested too deeply"),
    ],
    ids=lambda value: str(value)[-30:],
)
def test_refusals_name_file_line_and_cause(read, content, message):
    with pytest.raises(SeedError, match=rf"orders\.txt.*{message}.*\n\w"):
        read(content)


def test_what_is_left_out_is_named(read):
    warnings = []
    read(f"region,{HEADER}north,{FIRST}Total,,,,12.50,,\n", warnings.append)
    assert [each.partition(": ")[2] for each in warnings] == [
        "left out, as none of the columns: 'region'",
        "line 3 is no row, and was left out: 'Total'",
    ]


def test_a_file_beyond_the_limit_is_refused(read, monkeypatch):
    monkeypatch.setattr(_text, "MAX_BYTES", 100)
    with pytest.raises(SeedError, match="larger than"):
        read(CLEAN)


def test_a_broken_file_exits_2_and_prints_no_order(tmp_path):
    (tmp_path / "o.csv").write_text(CLEAN + "9,cy@example.com", encoding="utf-8")
    for name, message in (("o.csv", "o.csv, line 4: 2 cells"), ("absent.csv", "absent.csv: No such file")):
        command = [*COMMAND, "--dry-run", "--input", name]
        result = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path, env=environment())
        assert (result.returncode, result.stdout) == (2, "")
        assert result.stderr.startswith(f"error: {message}")


texts = st.text("ab é漢,;|\t\"'\n\\<", max_size=8).map(lambda middle: f"x{middle}y")
any_order = st.builds(
    orders.Order,
    *(texts, texts, texts, st.decimals("-99999999.99", "99999999.99", places=2), texts),
    st.datetimes(datetime(1970, 1, 1), datetime(2199, 12, 31), timezones=st.just(UTC)),
)


@quick
@given(
    st.lists(any_order, min_size=1, max_size=4, unique_by=lambda order: order.order_id),
    st.sampled_from(",;\t|"),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    st.sampled_from(["%Y-%m-%d %H:%M:%S.%f", "%d.%m.%Y %H:%M:%S,%f", "%b %d, %Y %I:%M:%S.%f %p"]),
    st.sampled_from([".,", ",."]),
)
def test_any_orders_survive_being_saved(read, written, separator, encoding, time_format, marks):
    stream = io.StringIO()
    rows = [
        each._replace(
            price=f"{each.price:,}".translate(str.maketrans(".,", marks)),
            bid_time=f"{each.bid_time:{time_format}}",
        )
        for each in written
    ]
    csv.writer(stream, delimiter=separator).writerows([orders.FIELDS, *rows])
    records = read(stream.getvalue().encode(encoding))
    assert sorted(orders.parse(record.value) for record in records) == sorted(written)
    assert read(b"\n".join(record.value for record in records)) == records


@settings(quick, max_examples=600)
@given(st.sampled_from(list(SAVED.values())), st.integers(0, 400), st.integers(0, 9), st.binary(max_size=4))
def test_a_damaged_file_gives_valid_orders_or_a_message(read, content, place, cut, noise):
    content = content.encode() if isinstance(content, str) else content
    with suppress(SeedError):
        assert all(
            orders.parse(each.value) for each in read(content[:place] + noise + content[place + cut :])
        )
