"""Queries read the datasets that they name, and nothing else. Their results are printed exactly."""

import csv
import io
import json
from datetime import UTC, datetime, timedelta
from decimal import Decimal

import pytest

from lab.core.errors import InputError
from lab.core.query import first_or_last_rows, run_query
from lab.core.rows import arrow_table, as_json, row_in
from lab.report.results import result_csv, result_json, result_table

DATASETS = {
    "staff": [{"id": 1, "site": "Oslo"}, {"id": 2, "site": "Lima"}, {"id": 3, "site": "Oslo"}],
    "site-notes": [{"site": "Oslo", "note": "it's cold"}],
    "empty": [],
}


@pytest.fixture
def loaded():
    return []


@pytest.fixture
def load(loaded):
    return lambda name: loaded.append(name) or arrow_table(DATASETS[name], {})


@pytest.fixture
def query(load):
    return lambda sql, *parameters: run_query(sql, DATASETS, load, parameters)


@pytest.mark.parametrize(
    ("sql", "value", "names"),
    [
        ("select sum(id) from STAFF; -- not empty", 6, ["staff"]),
        (
            'select count(*) from staff a, main.staff b join "site-notes" using (site)',
            6,
            ["site-notes", "staff"],
        ),
        ("with staff as (select 'empty') from staff", "empty", []),
        ("select count(*) from empty", 0, ["empty"]),
        ("select Oslo from (pivot (select site from staff) on site)", 2, ["staff"]),
        ("describe staff", "id", ["staff"]),
        ("show tables", "staff", []),
        ("select '{\"a\": 1}' ->> 'a'", "1", []),
        ("select '2025-01-01 01:00+01'::timestamptz::text", "2025-01-01 00:00:00+00", []),
        ("select interval 36 hours", timedelta(hours=36), []),
    ],
)
def test_only_the_named_datasets_are_read_and_each_once(query, loaded, sql, value, names):
    found = next(iter(query(sql).rows[0].values()))
    assert (found, type(found), sorted(loaded)) == (value, type(value), names)


def test_a_parameter_stays_text(query):
    sql = 'select site from "site-notes" where note = ?'
    assert query(sql, "it's cold").rows == [{"site": "Oslo"}]
    assert query(sql, "' or true --").rows == []


@pytest.mark.parametrize(
    ("sql", "cause"),
    [
        ("copy staff to 'out.csv'", "only reads"),
        ("explain analyze copy (select 1) to 'out.csv'", "only reads"),
        ("copy (pivot staff on site) to 'out.csv'", "cannot reach files|only reads"),
        ("attach 'out.db'", "only reads"),
        ("export database 'out'", "only reads"),
        ("install httpfs", "only reads"),
        ("load httpfs", "only reads"),
        ("set enable_external_access = true", "only reads"),
        ("delete from staff", "only reads"),
        ("select 1; copy (select 1) to 'out.csv'", "2 statements"),
        ("-- nothing", "0 statements"),
        ("from 'in.csv'", "cannot reach files"),
        ("from read_text('in.csv')", "cannot reach files"),
        ("from glob('*')", "cannot reach files"),
        ("from sqlite_scan('in.csv', 'a')", "cannot load extensions"),
        ("from DATASETS", "no dataset 'DATASETS'"),
        ("from staf", "no dataset 'staf'.*\n.*staff, site-notes, empty"),
        ("from hr.staff", "no dataset 'hr.staff'"),
        ("from site-notes", 'double quotes: "site-notes"'),
        ("select sight from staff", '"sight" not found'),
        ("selec 1", 'syntax error at or near "selec"'),
        ("select site::int from staff", "Conversion Error"),
        ("select 'infinity'::date as day", "cannot hold a value of day"),
        ("select '\udcff'", "not text in UTF-8"),
    ],
)
def test_what_is_refused_says_why_and_leaves_no_file(query, tmp_path, monkeypatch, sql, cause):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in.csv").write_text("a\n1\n")
    with pytest.raises(InputError, match=cause):
        query(sql)
    assert [each.name for each in tmp_path.iterdir()] == ["in.csv"]


def test_names_that_differ_only_in_case_are_not_confused(load):
    with pytest.raises(InputError, match="cannot tell the datasets"):
        run_query("from staff", ["staff", "Staff"], load)


@pytest.mark.parametrize(
    ("limit", "last", "ids"), [(2, False, [1, 2]), (2, True, [2, 3]), (9, True, [1, 2, 3]), (0, True, [])]
)
def test_peek(load, limit, last, ids):
    assert [row["id"] for row in first_or_last_rows("staff", DATASETS, load, limit, last=last).rows] == ids
    assert first_or_last_rows("empty", DATASETS, load, limit, last=last).rows == []


@pytest.mark.parametrize(
    ("declared", "documents", "values"),
    [
        ("decimal(6,2)", ["1.5", '"2.25"'], [Decimal("1.50"), Decimal("2.25")]),
        ("decimal(30,2)", ["1234567890123456789.01"], [Decimal("1234567890123456789.01")]),
        ("timestamptz", ['"2025-01-01T01:00:00+01:00"'], [datetime(2025, 1, 1, tzinfo=UTC)]),
        ("long", ["1", "1.5"], [1.0, 1.5]),
        ({"a": "int"}, ['{"a": 1, "b": 2}'], [{"a": 1, "b": 2}]),
        (None, ["0.1", "2"], [0.1, 2.0]),
        (None, ["1", '"x"', "null"], ["1", "x", None]),
        (None, ["1.5", "true"], ["1.5", "true"]),
        (None, ['["a"]', '"bc"'], ['["a"]', "bc"]),
        (None, [str(2**70)], [str(2**70)]),
    ],
)
def test_no_value_of_a_document_is_bent_to_fit_a_type(declared, documents, values):
    rows = [row_in(f'{{"v": {each}}}'.encode()) for each in documents]
    found = arrow_table(rows, {"v": declared} if declared else {})["v"].to_pylist()
    assert (found, list(map(type, found))) == (values, list(map(type, values)))


def test_a_record_that_is_no_object_is_still_a_row():
    rows = map(row_in, [b"[1]", b"\xff", None, as_json({"a": 1})])
    assert arrow_table(rows, {}).to_pydict() == {
        "_value": ["[1]", "\\xff", None, None],
        "a": [None] * 3 + [1],
    }


ODD = """
    from (values (1.50, 'a,"b"' || chr(10) || chr(27), ['nan'::double]), (-10, '漢', null)) t(n, s, l)
"""


def test_a_table_is_aligned_and_holds_no_control_character(query):
    assert result_table(query(ODD)).splitlines() == [
        "     n  s            l",
        "------  -----------  -------",
        '  1.50  a,"b"\\n\\x1b  ["nan"]',
        "-10.00  漢           NULL",
        "(2 rows)",
    ]


def test_csv_and_json_keep_every_value(query):
    assert list(csv.reader(io.StringIO(result_csv(query(ODD))))) == [
        ["n", "s", "l"],
        ["1.50", 'a,"b"\n\x1b', '["nan"]'],
        ["-10.00", "漢", ""],
    ]
    assert json.loads(result_json(query("select 1.10 a, 'inf'::double a")), parse_float=str) == {
        "version": 1,
        "columns": [{"name": "a", "type": "DECIMAL(3,2)"}, {"name": "a_1", "type": "DOUBLE"}],
        "rows": [{"a": "1.10", "a_1": "inf"}],
    }
