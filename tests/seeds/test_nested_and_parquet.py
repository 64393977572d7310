"""The seed reader on nested columns, bytes, keys, Parquet, and files whose columns nobody declared."""

import csv
import io
import json
from datetime import UTC, date, datetime
from decimal import Decimal
from uuid import UUID

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lineage_seeds import SeedError, read_rows
from pyarrow import parquet

NESTED = {"id": "long", "address": {"city": "string", "since": "date"}, "tags": ["string"]}
ROW = {"id": 1, "address": {"city": "Oslo", "since": date(2025, 3, 14)}, "tags": ["a", None]}


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("seeds") / "seed"

    def read(content, columns, warn=pytest.fail, **options):
        if isinstance(content, str):
            path.write_text(content, "utf-8")
        elif isinstance(content, bytes):
            path.write_bytes(content)
        else:
            parquet.write_table(pa.table(content), path)
        return [row.values for row in read_rows(path, columns, warn=warn, **options)]

    return read


@pytest.mark.parametrize(
    "content",
    [
        '{"id": 1, "address": {"since": "14.03.2025", "City": "Oslo"}, "tags": ["a", null]}',
        'id,address,tags\n1,"{""city"": ""Oslo"", ""since"": ""2025-03-14""}","[""a"", null]"',
        "id;address;tags\n1;{'city': 'Oslo', 'since': '2025-03-14'};['a', None]",
        "id;address.city;Address Since;tags\n1;Oslo;2025-03-14;['a', None]",
        pa.Table.from_pylist([ROW]),
    ],
)
def test_structs_and_lists(read, content):
    assert read(content, NESTED) == [ROW]


def test_a_struct_whose_cells_are_all_empty_is_null(read):
    assert read("id,address_city,address_since,tags\n1,,,", NESTED) == [
        {"id": 1, "address": None, "tags": None}
    ]


def test_a_row_of_nested_columns_alone_is_not_taken_for_a_table_by_column(read):
    assert read('{"tags": ["a", "b"]}', {"tags": ["string"]}) == [{"tags": ["a", "b"]}]


@pytest.mark.parametrize(
    ("members", "cause"),
    [
        ('"address": {"since": "soon"}', r"address\.since 'soon' is not a date"),
        ('"address": {"town": "Oslo"}', "address has the unknown member 'town'"),
        ('"address": {"city": "a", "City": "b"}', "address has city twice"),
        ('"address": ["Oslo"]', "address is not an object"),
        ('"address": true', "address is neither an object nor a list"),
        ('"tags": "a, b"', "tags 'a, b' is not JSON"),
        ('"tags": 7', "tags is not a list"),
        ('"tags": ["a", ["b"]]', r"tags\[1\] is neither text nor a number"),
        (f'"tags": "{"[" * 5000}"', "tags .* is not JSON"),
    ],
    ids=range(9),
)
def test_a_part_that_does_not_fit_is_named_by_its_path(read, members, cause):
    with pytest.raises(SeedError, match=rf"seed, line 2: {cause}.*\n\w"):
        read(f'{{"id": 0, "address": null, "tags": []}}\n{{"id": 1, {members}}}', NESTED)


def test_bytes(read):
    assert read("a,b\naGk=,\\x6869", {"a": "binary", "b": "fixed[2]"}) == [{"a": b"hi", "b": b"hi"}]
    with pytest.raises(SeedError, match="line 2: a 'aGk=' has 2 bytes"):
        read("a\naGk=", {"a": "fixed[3]"})
    with pytest.raises(SeedError, match="line 2: a 'hi!' is not Base64"):
        read("a\nhi!", {"a": "binary"})


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("id,n\n1,a\n2,a\n1.0,a", "line 4: id '1', n 'a' is also the key of line 2"),
        ("id,n\n,a", "id has no value"),
    ],
)
def test_a_key_is_filled_and_unique(read, text, cause):
    with pytest.raises(SeedError, match=cause):
        read(text, {"id": "long", "n": "string"}, key=["id", "n"])


@pytest.mark.parametrize(
    ("kind", "stored", "values"),
    [
        ("string", ["", " a ", "NULL", "#N/A", None], ["", " a ", "NULL", "#N/A", None]),
        ("string", [b"caf\xc3\xa9"], ["café"]),
        ("long", [1.0, float("nan")], [1, None]),
        ("double", [1.234, 1e300], [1.234, 1e300]),
        ("decimal(6,3)", [Decimal("1.250")], [Decimal("1.250")]),
        ("binary", [b"\xff", b""], [b"\xff", b""]),
        ("uuid", [UUID(int=7).bytes], [UUID(int=7)]),
        ("date", [datetime(2025, 3, 4)], [date(2025, 3, 4)]),
        ("timestamptz", pa.array([1000], pa.timestamp("ns", "CET")), [datetime(1970, 1, 1, 0, 0, 0, 1, UTC)]),
    ],
)
def test_parquet_keeps_its_values_exactly(read, kind, stored, values):
    assert read({"v": stored}, {"v": kind}) == [{"v": each} for each in values]


@pytest.mark.parametrize(
    ("content", "kind", "cause"),
    [
        ({"v": [1, 2**40]}, "int", "seed, row 2: v .* is beyond"),
        ({"v": [1.5]}, "long", "row 1: v '1.5' is not a whole number"),
        ({"v": [b"\xff"]}, "string", "row 1: v holds bytes that are no text"),
        ({"w": [1]}, "int", "there is no v"),
        ({"v": pa.array([1], pa.timestamp("ns"))}, "timestamp", "v has a time that is finer"),
        (b"PAR1 and then cut off", "int", "a Parquet file that cannot be read"),
    ],
)
def test_parquet_that_does_not_fit(read, content, kind, cause):
    with pytest.raises(SeedError, match=cause):
        read(content, {"v": kind})


def test_without_columns_json_and_parquet_are_taken_as_they_are(read):
    rows = [{"a": " x ", "b": [1, {"c": Decimal("1.10")}]}, {"z": None}]
    assert read('\ufeff{"a": " x ", "b": [1, {"c": 1.10}]}\r\n\r\n{"z": null}', None) == rows
    assert read(pa.Table.from_pylist([ROW]), None) == [ROW]


@pytest.mark.parametrize(
    "text", ["id,name\n007,Ann", "Staff, all\n\nid;name\n007;Ann", "sep=;\nid;name;\n007;Ann;"]
)
def test_without_columns_csv_is_text_and_says_so(read, text):
    warnings = []
    assert read(text, None, warnings.append) == [{"id": "007", "name": "Ann"}]
    assert "all read as text: id, name" in warnings[0]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1,Ann\n2,Bo", "line 1: '1,Ann' is no header"),
        ("a,A\n1,2", "no header of distinct names"),
        ('{"a": 1, "a": 2}', "'a' is there twice"),
        ('{"a": "\\ud83d"}', "not whole text"),
        ('{"a": ' * 60 + "1" + "}" * 60, "nested deeper than 50"),
        ("\n", "it is empty"),
    ],
    ids=range(6),
)
def test_without_columns_a_doubtful_file_is_refused(read, text, cause):
    with pytest.raises(SeedError, match=cause):
        read(text, None)


words = st.none() | st.text("a é,;\"'\n[{", max_size=4).map(lambda middle: f"x{middle}y")
addresses = st.none() | st.fixed_dictionaries({"city": words, "since": st.none() | st.dates()})
any_row = st.fixed_dictionaries(
    {"id": st.integers(0, 99), "address": addresses, "tags": st.none() | st.lists(words, max_size=3)}
)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(any_row, min_size=1, max_size=3))
def test_any_nested_rows_survive_each_format(read, rows):
    stream = io.StringIO()
    cells = (
        [each if each is None else json.dumps(each, default=str) for each in map(row.get, NESTED)]
        for row in rows
    )
    csv.writer(stream).writerows([NESTED, *cells])
    lines = "\n".join(json.dumps(row, default=str) for row in rows)
    for content in (stream.getvalue(), lines, pa.Table.from_pylist(rows)):
        assert read(content, NESTED) == rows
