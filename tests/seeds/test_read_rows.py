"""The seed reader on columns of any type. tests/jobs/test_order_file.py has more ways to save a file."""

import csv
import io
import json
import subprocess
import sys
from datetime import UTC, date, datetime, time
from decimal import Decimal
from uuid import UUID

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lineage_seeds import SeedError, read_rows

from lab.resources import EMITTERS

STAFF = {"id": "long", "name": "string", "hired": "date", "active": "boolean"}
ROWS = [
    {"id": 7, "name": "Ann Lee", "hired": date(2025, 3, 14), "active": True},
    {"id": 8, "name": None, "hired": None, "active": False},
]


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("seeds") / "seed.txt"

    def read(text, columns, warn=pytest.fail, **options):
        path.write_text(text, "utf-8")
        return [row.values for row in read_rows(path, columns, warn=warn, **options)]

    return read


def column(read, kind, *cells, **options):
    text = "v;n\n" + "".join(f"{cell};1\n" for cell in cells)
    return [row["v"] for row in read(text, {"v": kind, "n": "int"}, **options)]


@pytest.mark.parametrize(
    "text",
    [
        "id,name,hired,active\n7,Ann Lee,2025-03-14,true\n8,,,false\n",
        "Staff list\n\nActive;Hired;Name;ID\nYES;14.03.2025;Ann Lee;7\n0;NULL;\\N;8\n",
        '{"id": 7, "name": "Ann Lee", "hired": "2025-03-14", "active": true}\n{"id": 8, "active": false}',
    ],
)
def test_typed_rows_in_the_order_of_the_file_and_of_the_columns(read, text):
    rows = read(text, STAFF, required=["id"])
    assert rows == ROWS
    assert [list(row) for row in rows] == [list(STAFF)] * 2


def test_a_row_knows_its_line(tmp_path):
    (tmp_path / "notes.csv").write_text('Notes\nnote\n"two\nlines"\n\nlast\n')
    rows = read_rows(str(tmp_path / "notes.csv"), {"note": "string"})
    assert list(rows) == [(3, {"note": "two\nlines"}), (6, {"note": "last"})]


def test_a_row_with_nulls_is_not_taken_for_a_total_or_a_note(read):
    rows = read("name,site\nTotal Oil,\nAnn Lee,\n# 1 Fan,\n", {"name": "string", "site": "string"})
    assert [row["name"] for row in rows] == ["Total Oil", "Ann Lee", "# 1 Fan"]


@pytest.mark.parametrize(
    ("kind", "cells", "values"),
    [
        ("long", ["9223372036854775807", "-12", "1 250", "3.0"], [2**63 - 1, -12, 1250, 3]),
        ("int", ["1,250", "2,000,000"], [1250, 2_000_000]),
        ("double", ["48,137", "1,5e-3"], [48.137, 0.0015]),
        ("decimal(38,4)", ["9" * 34 + ".9999", "-0.0"], [Decimal("9" * 34 + ".9999"), 0]),
        ("date", ["03/04/2025", "13/04/2025 00:00"], [date(2025, 4, 3), date(2025, 4, 13)]),
        ("date", ["25年03月04日", "1 May 1931"], [date(2025, 3, 4), date(1931, 5, 1)]),
        ("timestamp", ["2025-03-14 15:30"], [datetime(2025, 3, 14, 15, 30)]),
        ("timestamptz", ["2025-03-14 16:30 CET"], [datetime(2025, 3, 14, 15, 30, tzinfo=UTC)]),
        ("time", ["09:05"], [time(9, 5)]),
        ("uuid", [UUID(int=5)], [UUID(int=5)]),
        ("string", ["007"], ["007"]),
    ],
)
def test_types(read, kind, cells, values):
    found = column(read, kind, *cells)
    assert found == values
    assert type(found[0]) is type(values[0])


@pytest.mark.parametrize(
    ("kind", "cell", "cause"),
    [
        ("int", "2147483648", "is beyond 2147483647"),
        ("long", "1.5", "is not a whole number"),
        ("long", "1.23457E+15", "may have lost digits"),
        ("double", "1e999", "is beyond"),
        ("double", "1.250", "could be 1.25 or 1250"),
        ("decimal(4,1)", "1000", "is beyond 999.9"),
        ("decimal(4,1)", "1.25", "has more than 1 decimals"),
        ("date", "2025-03-14 15:30", "has a time of day"),
        ("boolean", "maybe", "is not true or false"),
        ("string", "#REF!", "spreadsheet error"),
    ],
)
def test_a_cell_that_does_not_fit_is_named_with_file_line_and_column(read, kind, cell, cause):
    with pytest.raises(SeedError, match=rf"seed\.txt, line 2: v .*{cause}.*\n\w"):
        column(read, kind, cell)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"id": 1}\n{"id": 2, "nmae": "x"}', "seed.txt: no row has name"),
        ('{"id": 1, "name": "x"}\n{"other": 2}', "line 2: there is no id, name"),
        ('{"id": Infinity, "name": "x"}', "line 1: id is neither text nor a number"),
    ],
)
def test_json_is_not_read_as_nulls_by_mistake(read, text, cause):
    with pytest.raises(SeedError, match=cause):
        read(text, {"id": "double", "name": "string"})


@pytest.mark.parametrize("cell", ["25-03-04", "25/03/04", "25.03.04", "25-Mar-04"])
def test_a_year_that_could_come_first_is_not_read_last_in_silence(read, cell):
    warnings = []
    assert column(read, "date", cell, "2025-01-01", warn=warnings.append)[0] == date(2004, 3, 25)
    (warning,) = warnings
    assert f"v {cell!r} is read with the year last, as 2004-03-25" in warning
    assert "If 2025-03-04 is meant" in warning


@pytest.mark.parametrize(
    "cells",
    [("25-03-04", "25-02-30"), ("25-03-04", "26-03-2004"), ("3/14/25",), ("25-03-25",), ("Mar 25, 04",)],
)
def test_there_is_no_warning_where_the_year_cannot_come_first_or_it_makes_no_difference(read, cells):
    assert len(column(read, "date", *cells)) == len(cells)


@pytest.mark.parametrize(
    ("columns", "required", "cause"),
    [
        ({"photo": "image"}, [], "photo cannot be read as 'image'"),
        ({"id": "int", "ID": "int"}, [], "names differ"),
        ({"id": "int"}, ["key"], "key is required"),
    ],
)
def test_columns_that_cannot_be_read_are_the_callers_mistake(read, columns, required, cause):
    with pytest.raises(ValueError, match=cause):
        read("id\n1\n", columns, required=required)


def test_it_needs_the_standard_library_alone():
    subprocess.run([sys.executable, "-S", "-c", "import lineage_seeds"], cwd=EMITTERS, check=True)


any_row = st.fixed_dictionaries(
    {
        "id": st.integers(-(2**63), 2**63 - 1),
        "name": st.none() | st.text("a é漢,;|\t\"'\n", max_size=6).map(lambda middle: f"x{middle}y"),
        "hired": st.none() | st.dates(),
        "active": st.none() | st.booleans(),
    }
)


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.lists(any_row, min_size=1, max_size=4), st.sampled_from(",;\t|"))
def test_any_rows_survive_being_saved(read, rows, separator):
    stream = io.StringIO()
    csv.writer(stream, delimiter=separator).writerows([STAFF, *(map(row.get, STAFF) for row in rows)])
    assert read(stream.getvalue(), STAFF) == read(json.dumps(rows, default=str), STAFF) == rows
