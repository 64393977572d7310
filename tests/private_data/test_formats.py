"""A folder's objects, in the formats that jobs write, as the source of a private column and as its leak."""

import bz2
import gzip
import io
import json
from contextlib import nullcontext
from types import SimpleNamespace

import pyarrow as pa
import pyarrow.parquet
import pytest

from lab.components.s3.store import FolderSpec, FolderStore
from tests.private_data.test_check import ANN, check_of, places

LINE = json.dumps({"id": 1, "email": ANN}).encode()


class Folder(FolderStore):
    def __init__(self, name, objects):
        s3 = SimpleNamespace(
            has_bucket=bool,
            listing=lambda bucket, prefix: ((f"{prefix}/{key}", "") for key in objects),
            downloaded=lambda bucket, key: nullcontext(io.BytesIO(objects[key.partition("/")[2]])),
        )
        super().__init__(FolderSpec("landing", name), SimpleNamespace(get=lambda client: s3))

    def is_named(self, name):
        return name.name == self.spec.prefix


def parquet(**columns):
    file = io.BytesIO()
    pyarrow.parquet.write_table(pa.table(columns), file, compression="zstd")
    return file.getvalue()


FILES = {
    "a.jsonl": LINE + b"\n",
    "windows.json": b"\xef\xbb\xbf" + LINE + b"\r\n",
    "a.json.gz": gzip.compress(LINE),
    "a.csv": f'\ufeffemail,note\r\n{ANN},"two\r\nlines"\r\n'.encode(),
    "semicolons.CSV": f"id;email\n1;{ANN}\n".encode(),
    "a.csv.gz": gzip.compress(f"id,email\n1,{ANN}\n2\n3,,more\n".encode()),
    "part-0": parquet(price=[1.5], email=[ANN]),
}


@pytest.mark.parametrize("name", FILES)
def test_a_file_is_searched_and_gives_its_values(name):
    assert places(check_of(mart=Folder("mart", {name: FILES[name], "_SUCCESS": b""}))) == [
        "mart.email: 1 row"
    ]
    assert places(check_of({"to": [ANN]}, people=Folder("people", {name: FILES[name]}))) == ["mart.to: 1 row"]


def test_a_csv_files_first_row_may_be_data():
    found = places(check_of(mart=Folder("mart", {"a.csv": f"1,{ANN}\n2,{ANN}\n".encode()})))
    assert "mart (first row): 1 row" in found and "mart.*: 1 row" in found


def test_a_partitions_value_is_found_in_the_objects_name():
    folder = Folder("mart", {"email=ann%40example.com/part-0.parquet": parquet(n=[1])})
    assert places(check_of(mart=folder)) == ["mart (object names): 1 row"]


def test_rows_are_counted_and_objects_are_not():
    assert "searched 3 rows" in check_of(mart=Folder("mart", {"a": b"{}\n{}\n", "b": b"{}\n"})).detail


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.avro", b"Obj\x01\x04\x14avro.codec"),
        ("a", bz2.compress(LINE)),
        ("a.deflate", b"x\x9c\x01"),
        ("a.txt", LINE.decode().encode("utf-16")),
    ],
)
def test_another_format_fails_the_check_and_the_other_objects_are_still_searched(name, content):
    check = check_of(mart=Folder("mart", {name: content, "z.jsonl": LINE}))
    assert places(check) == ["mart.email: 1 row"]
    assert "mart could not be read: 1 of its objects" in check.detail


@pytest.mark.parametrize("content", [FILES["part-0"][:-20], FILES["a.json.gz"][:-9]])
def test_a_damaged_file_fails_the_check(content):
    assert "mart could not be read" in check_of(mart=Folder("mart", {"a": content})).detail
