"""Tables with delete files, written as the specification says, are read as a simple model has them."""

import json
import random
import uuid
import zlib
from collections import Counter

import pyarrow as pa
import pytest
from pyarrow import parquet
from pyiceberg.io.pyarrow import PyArrowFileIO
from pyiceberg.manifest import (
    DataFile,
    DataFileContent,
    FileFormat,
    ManifestContent,
    ManifestEntry,
    ManifestEntryStatus,
    ManifestWriterV2,
    write_manifest_list,
)
from pyiceberg.schema import prune_columns
from pyiceberg.table.snapshots import Snapshot
from pyiceberg.typedef import Record
from pyiceberg.types import LongType, MapType, NestedField, StringType, StructType
from pyroaring import BitMap

from lab.core.store import UnreadableError
from tests.components.local_catalog import local_store

COLUMNS = {"id": "int", "site": "string", "address": {"city": "string", "zip": "int"}, "version": "long"}
IO = PyArrowFileIO()
WHOLE_TABLE = object()


class DeletesWriter(ManifestWriterV2):
    def content(self):
        return ManifestContent.DELETES


class Writer:
    """It commits files to a table that was unpartitioned at first, and is now partitioned by site."""

    def __init__(self, folder):
        self.folder, self.manifests, self.sequence = folder, [], 0
        self.store, self.catalog = local_store(folder, columns=COLUMNS)
        self.store.create(1)
        self.catalog.load_table().update_spec().add_identity("site").commit()

    def file(self, table, site, content=DataFileContent.DATA, **more):
        path = self.folder / f"{uuid.uuid4()}.parquet"
        parquet.write_table(table, path)
        return self.describe(path, site, content, FileFormat.PARQUET, table.num_rows, **more)

    def describe(self, path, site, content, form, rows, **more):
        partition = Record() if site is WHOLE_TABLE else Record(site)
        file = DataFile.from_args(
            content=content,
            file_path=str(path),
            file_format=form,
            partition=partition,
            record_count=rows,
            file_size_in_bytes=path.stat().st_size,
            **more,
        )
        file.spec_id = len(partition)
        return file

    def data(self, rows, site=WHOLE_TABLE):
        return self.file(pa.Table.from_pylist(rows, self.catalog.metadata.schema().as_arrow()), site)

    def equality(self, rows, columns, site=WHOLE_TABLE, *, whole_rows=False):
        schema = self.catalog.metadata.schema()
        ids = [schema.find_field(each).field_id for each in columns]
        table = pa.Table.from_pylist(
            rows, (schema if whole_rows else prune_columns(schema, set(ids))).as_arrow()
        )
        return self.file(table, site, DataFileContent.EQUALITY_DELETES, equality_ids=ids)

    def positions(self, target, positions, site):
        table = pa.table({"file_path": [target.file_path] * len(positions), "pos": sorted(positions)})
        return self.file(table, site, DataFileContent.POSITION_DELETES)

    def vector(self, target, positions, site):
        body = (
            bytes.fromhex("d1d33964") + (1).to_bytes(8, "little") + bytes(4) + BitMap(positions).serialize()
        )
        blob = len(body).to_bytes(4, "big") + body + zlib.crc32(body).to_bytes(4, "big")
        about = {"type": "deletion-vector-v1", "fields": [], "snapshot-id": -1, "sequence-number": -1}
        about |= {"offset": 4, "length": len(blob), "properties": {"referenced-data-file": target.file_path}}
        footer = json.dumps({"blobs": [about]}).encode()
        path = self.folder / f"{uuid.uuid4()}.puffin"
        path.write_bytes(
            b"PFA1" + blob + b"PFA1" + footer + len(footer).to_bytes(4, "little") + bytes(4) + b"PFA1"
        )
        return self.describe(path, site, DataFileContent.POSITION_DELETES, FileFormat.PUFFIN, len(positions))

    def commit(self, *files, data_sequence=None):
        """A compaction gives its files the `data_sequence` of the snapshot that it read."""
        self.sequence += 1
        metadata, number = self.catalog.metadata, self.sequence
        for file in files:
            kind = ManifestWriterV2 if file.content == DataFileContent.DATA else DeletesWriter
            output = IO.new_output(str(self.folder / f"{uuid.uuid4()}.avro"))
            with kind(metadata.specs()[file.spec_id], metadata.schema(), output, number, "null") as writer:
                status = ManifestEntryStatus.ADDED
                writer.add_entry(
                    ManifestEntry.from_args(status=status, sequence_number=data_sequence, data_file=file)
                )
            self.manifests.insert(0, writer.to_manifest_file())
        listing = str(self.folder / f"{uuid.uuid4()}.avro")
        with write_manifest_list(2, IO.new_output(listing), number, None, number, "null") as writer:
            writer.add_manifests(self.manifests)
        snapshot = Snapshot(snapshot_id=number, sequence_number=number, manifest_list=listing)
        self.manifests = snapshot.manifests(IO)
        changes = {"snapshots": [snapshot], "current_snapshot_id": number}
        self.catalog.metadata = metadata.model_copy(update=changes)

    def values(self, column):
        return [row[column] for row in self.store.read()]


def key_of(row, columns):
    return [(row["address"] or {}).get("city") if each == "address.city" else row[each] for each in columns]


@pytest.mark.parametrize("seed", range(12))
def test_any_commits_leave_the_rows_that_applying_them_in_turn_leaves(tmp_path, seed):
    chance, table, versions = random.Random(seed), Writer(tmp_path), iter(range(10**6))
    # The live rows of each data file by position, with the file and the partition that it was written in.
    model = []

    def some_rows():
        site = chance.choice([WHOLE_TABLE, "a", "b", None])
        return site, [
            {
                "id": chance.choice([1, 2, None]),
                "site": chance.choice(["a", "b", None]) if site is WHOLE_TABLE else site,
                "address": chance.choice([None, {"city": None, "zip": 1}, {"city": "x", "zip": 2}]),
                "version": next(versions),
            }
            for _ in range(chance.randint(1, 4))
        ]

    for _ in range(6):
        files = []
        for _ in range(chance.randint(0, 2)):
            (site, rows), columns = (
                some_rows(),
                chance.choice([["id"], ["site", "id"], ["address.city", "id"]]),
            )
            files.append(table.equality(rows[:2], columns, site, whole_rows=chance.random() < 0.5))
            keys = [key_of(row, columns) for row in rows[:2]]
            for _, written_in, live in model:
                if site in (WHOLE_TABLE, written_in):
                    for position in [at for at, row in live.items() if key_of(row, columns) in keys]:
                        del live[position]
        for _ in range(chance.randint(1, 2)):
            site, rows = some_rows()
            files.append(table.data(rows, site))
            model.append((files[-1], site, dict(enumerate(rows))))
        if chance.random() < 0.6:
            file, site, live = chance.choice(model)
            position = chance.randrange(file.record_count)
            files.append(chance.choice([table.positions, table.vector])(file, [position], site))
            live.pop(position, None)
        table.commit(*chance.sample(files, len(files)))

    expected = [row for _, _, live in model for row in live.values()]
    found = list(table.store.read())
    assert sorted(found, key=lambda row: row["version"]) == expected
    assert table.store.arrow().to_pylist() == found
    scanned = Counter(each for batch in table.store.scan() for each in batch["version"])
    assert scanned == Counter(row["version"] for row in expected)


def test_an_upsert_replaces_the_earlier_row_and_not_its_own(tmp_path):
    table = Writer(tmp_path)
    table.commit(table.data([{"id": 1, "version": 1}, {"id": 2, "version": 2}]))
    table.commit(table.equality([{"id": 1}], ["id"]), table.data([{"id": 1, "version": 3}]))
    assert table.values("version") == [2, 3]


def test_a_compacted_file_is_as_old_as_its_data(tmp_path):
    table = Writer(tmp_path)
    table.commit(table.data([{"id": 9}]))
    table.commit(table.equality([{"id": 1}], ["id"]))
    table.commit(table.data([{"id": 1}, {"id": 2}]), data_sequence=1)
    assert sorted(table.values("id")) == [2, 9]


def test_a_large_file_is_not_streamed_past_its_deletes(tmp_path):
    table, noise = Writer(tmp_path), random.Random(0).randbytes(2**20).hex()
    table.commit(table.data([{"id": 1, "site": noise}, {"id": 2}]))
    table.commit(table.equality([{"id": 1}], ["id"]))
    assert [batch["id"] for batch in table.store.scan()] == [[2]]


@pytest.mark.parametrize(
    "change",
    [
        lambda schema: schema.rename_column("id", "number"),
        lambda schema: schema.update_column("id", LongType()),
        lambda schema: schema.delete_column("id"),
        lambda schema: schema.delete_column("id").add_column("id", StringType()),
    ],
)
def test_a_delete_outlives_a_change_of_its_column(tmp_path, change):
    table = Writer(tmp_path)
    table.commit(table.data([{"id": 1, "version": 1}, {"id": 2, "version": 2}]))
    table.commit(table.equality([{"id": 1}], ["id"]))
    change(table.catalog.load_table().update_schema()).commit()
    table.commit(table.data([{"version": 3}]))
    assert table.values("version") == [2, 3]
    assert table.store.arrow().column_names == [each.name for each in table.catalog.metadata.schema().fields]


def test_a_column_is_null_in_the_files_from_before_it_was_added(tmp_path):
    table = Writer(tmp_path)
    table.commit(table.data([{"version": 1}]))
    table.catalog.load_table().update_schema().add_column("code", StringType()).commit()
    table.commit(table.data([{"version": 2, "code": "x"}]))
    table.commit(table.equality([{"code": None}], ["code"]))
    assert table.values("version") == [2]


def test_a_null_map_of_structs_is_not_read_as_an_empty_one(tmp_path):
    table, place = Writer(tmp_path), StructType(NestedField(3, "city", StringType()))
    table.catalog.load_table().update_schema().add_column(
        "homes", MapType(1, StringType(), 2, place)
    ).commit()
    homes = [None, [], [("main", {"city": "x"})]]
    table.commit(table.data([{"homes": each} for each in homes]))
    assert table.values("homes") == homes


def test_a_delete_by_a_dropped_member_is_not_passed_over(tmp_path):
    table = Writer(tmp_path)
    table.commit(table.data([{"address": {"city": "x"}}]))
    table.commit(table.equality([{"address": {"city": "x"}}], ["address.city"]))
    table.catalog.load_table().update_schema().delete_column("address.city").commit()
    with pytest.raises(UnreadableError, match="nested column that has been dropped"):
        table.values("id")


@pytest.mark.parametrize(
    ("harm", "cause"),
    [(lambda path: path.unlink(), "is missing"), (lambda path: path.write_text("rubbish" * 9), "is damaged")],
)
def test_a_file_that_cannot_be_read_is_not_blamed_on_the_catalog(tmp_path, harm, cause):
    table = Writer(tmp_path)
    table.commit(table.data([{"id": 1}]))
    harm(next(tmp_path.glob("*.parquet")))
    with pytest.raises(UnreadableError, match=f"hr.staff.* {cause}"):
        table.values("id")


def test_a_damaged_page_is_not_blamed_on_the_object_store(tmp_path):
    table = Writer(tmp_path)
    table.commit(table.data([{"id": 1}]))
    path = next(tmp_path.glob("*.parquet"))
    path.write_bytes(b"PAR1" + b"\xff" * 20 + path.read_bytes()[24:])
    with pytest.raises(UnreadableError, match=r"is damaged.*OSError"):
        table.values("id")


def test_a_format_that_the_lab_cannot_read_is_named(tmp_path):
    table = Writer(tmp_path)
    (tmp_path / "rows.avro").write_bytes(b"Obj\x01")
    table.commit(table.describe(tmp_path / "rows.avro", "a", DataFileContent.DATA, FileFormat.AVRO, 1))
    with pytest.raises(UnreadableError, match=r"cannot read the table hr\.staff.*AVRO"):
        table.values("id")
