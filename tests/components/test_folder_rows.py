"""A query sees the rows of a folder's objects, whichever engine wrote them."""

import gzip
import io
from contextlib import nullcontext
from decimal import Decimal
from types import SimpleNamespace

import pyarrow as pa
import pytest
from pyarrow import parquet

from lab.components.s3.store import FolderSpec, FolderStore
from lab.core.store import UnreadableError

ROWS = [{"id": 1, "code": "007"}, {"id": 2, "code": None}]


def folder_of(files, **keys):
    s3 = SimpleNamespace(
        listing=lambda bucket, prefix: ((key, "") for key in sorted(files)),
        downloaded=lambda bucket, key: nullcontext(io.BytesIO(files[key])),
        put=lambda bucket, key, content: files.update({key: content}),
    )
    return FolderStore(FolderSpec("landing", "_in", **keys), SimpleNamespace(get=lambda client: s3))


def as_parquet(rows):
    parquet.write_table(pa.Table.from_pylist(rows), file := io.BytesIO())
    return file.getvalue()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.jsonl", b'\xef\xbb\xbf{"id": 1, "code": "007"}\r\n\r\n{"id": 2}'),
        ("a.json", b'[\n {"id": 1, "code": "007"},\n {"id": 2}\n]'),
        ("a.csv", b"\xef\xbb\xbfid;code\r\n1;007\r\n\r\n2;\r\n"),
        ("a.tsv.gz", gzip.compress(b"id\tcode\n1\t007\n2\t\n")),
        ("part-0", as_parquet(ROWS)),
    ],
    ids=range(5),
)
def test_formats(name, content):
    others = {"_in/_SUCCESS": b"done", "_in/.a.crc": b"\0", "_in/_temporary/0/a.csv": b"id\n9", "_in/b/": b""}
    assert folder_of({f"_in/{name}": content, **others}).arrow().to_pylist() == ROWS


def test_the_names_of_partitions_are_columns():
    files = {"_in/n=1/site=a%2Fb/0.json": b"{}", "_in/n=2/site=__HIVE_DEFAULT_PARTITION__/0.json": b"{}"}
    rows = folder_of(files, columns={"n": "int"}).arrow().to_pylist()
    assert rows == [{"n": 1, "site": "a/b"}, {"n": 2, "site": None}]


@pytest.mark.parametrize(
    ("name", "content"),
    [("a.orc", b"ORC"), ("a", b"PAR1 cut"), ("a.gz", gzip.compress(b"{}")[:-6]), ("a.csv", b"a,b\n1,2,3")],
    ids=range(4),
)
def test_an_object_that_cannot_be_read_is_named_and_not_left_out(name, content):
    with pytest.raises(UnreadableError, match=f"The object {name} in s3://landing"):
        folder_of({f"_in/{name}": content}).arrow()


def test_a_seed_is_one_object_of_json_lines():
    files, rows = {}, [{"pay": Decimal("1.50"), "photo": b"hi"}]
    folder = folder_of(files, columns={"pay": "decimal(4,2)", "photo": "binary"})
    folder.load(rows)
    assert files == {"_in/seed.jsonl": b'{"pay":1.50,"photo":"aGk="}\n'}
    assert folder.arrow().to_pylist() == rows
