"""A table is created with its key and partitions, and takes a seed of any type."""

from datetime import UTC, date, datetime, time
from decimal import Decimal
from uuid import UUID

import pytest

from lab.core.errors import InputError
from lab.core.query import run_query
from lab.core.store import UnreadableError
from lab.lifecycle.session import load_lab
from tests.components.local_catalog import local_store

MOMENT = datetime(2017, 11, 16, 22, 31, 8)
TYPED = {
    "flag": ("boolean", True),
    "small": ("int", 34),
    "id": ("long", 34),
    "ratio": ("float", 0.5),
    "share": ("double", 0.1),
    "pay": ("decimal(10, 2)", Decimal("14.20")),
    "day": ("date", date(2017, 11, 16)),
    "clock": ("time", time(22, 31, 8)),
    "local": ("timestamp", MOMENT),
    "at": ("timestamptz", MOMENT.replace(tzinfo=UTC)),
    "Site name": ("string", "iceberg"),
    "token": ("uuid", UUID("f79c3e09-677c-4bbd-a479-3f349cb785e7")),
    "photo": ("binary", b"\0\1\2\3"),
    "code": ("fixed[2]", b"ab"),
    "address": ({"city": "string", "codes": ["uuid"]}, {"city": "Oslo", "codes": [UUID(int=1), None]}),
    "visits": ([{"day": "date"}], [{"day": date(2025, 1, 2)}, None]),
}
COLUMNS = {name: kind for name, (kind, _) in TYPED.items()}
ROWS = [{name: value for name, (_, value) in TYPED.items()}, dict.fromkeys(TYPED)]


# The buckets follow from the hashes that Iceberg's specification lists for these values.
@pytest.mark.parametrize(
    ("entry", "partition"),
    [
        ("Site name", "iceberg"),
        ("flag", True),
        ("pay", Decimal("14.20")),
        ("day", 17486),
        ("clock", 81068000000),
        ("at", 1510871468000000),
        ("token", UUID("f79c3e09-677c-4bbd-a479-3f349cb785e7")),
        ("years(day)", 47),
        ("month(local)", 574),
        ("day(at)", 17486),
        ("hours( at )", 419686),
        ("bucket(100, id)", 2017239379 % 100),
        ("bucket(100,Site name)", 1210000089 % 100),
        ("bucket(100, token)", 1488055340 % 100),
        ("bucket(100, pay)", (-500754589 & 2**31 - 1) % 100),
        ("bucket(100, at)", (-2047944441 & 2**31 - 1) % 100),
        ("bucket(100, day)", (-653330422 & 2**31 - 1) % 100),
        ("truncate(3, Site name)", "ice"),
        ("truncate(10, small)", 30),
    ],
)
def test_a_seed_is_read_back_from_its_partitions(tmp_path, entry, partition):
    store, catalog = local_store(tmp_path, columns=COLUMNS, partition_by=(entry,))
    store.create(1)
    assert store.is_empty()
    store.load(ROWS)
    assert list(store.read()) == ROWS
    assert [task.file.partition[0] for task in catalog.load_table().scan().plan_files()] == [partition, None]
    assert len(catalog.metadata.snapshots) == 1


def test_a_query_sees_the_columns_of_an_empty_table_and_the_values_of_a_full_one(tmp_path):
    store, _ = local_store(tmp_path, columns=COLUMNS)
    store.create(1)
    assert list(run_query("from t", ["t"], lambda _: store.arrow()).columns) == list(COLUMNS)
    store.load(ROWS)
    sql = "select address.city, visits[1].day as day, pay from t where flag"
    (row,) = run_query(sql, ["t"], lambda _: store.arrow()).rows
    assert row == {"city": "Oslo", "day": date(2025, 1, 2), "pay": Decimal("14.20")}


def test_a_keyed_table_is_one_that_flink_upserts_into(tmp_path):
    store, catalog = local_store(tmp_path, columns=COLUMNS, key=("id", "day"), partition_by=("day",))
    store.create(1)
    store.load(ROWS[:1])
    metadata = catalog.metadata
    assert (metadata.format_version, metadata.properties["write.upsert.enabled"]) == (2, "true")
    assert metadata.schema().identifier_field_names() == {"id", "day"}
    assert list(store.read()) == ROWS[:1]


def test_a_seed_is_kept_out_of_a_table_that_was_created_with_other_columns(tmp_path):
    store, catalog = local_store(tmp_path, columns={"id": "long", "name": "string"})
    store.create(1)
    catalog.load_table().update_schema().delete_column("name").commit()
    with pytest.raises(InputError, match="other columns"):
        store.load([{"id": 1, "name": "Ann"}])


def test_a_table_that_no_job_has_created_is_said_not_to_exist(tmp_path):
    with pytest.raises(UnreadableError, match=r"hr\.staff does not exist"):
        local_store(tmp_path)[0].arrow()


def lab_with(tmp_path, keys, pipelines="{}"):
    (tmp_path / "job.py").touch()
    text = f"version: 1\npipelines: {pipelines}\ndatasets:\n  staff:\n    table: hr.staff\n    {keys}\n"
    (tmp_path / "lab.yaml").write_text(text)
    return load_lab(tmp_path / "lab.yaml")


SOME = "columns: {id: long, site: string, share: double, tags: [string]}\n    "


@pytest.mark.parametrize(
    ("keys", "line", "cause"),
    [
        ("columns: {address: {city: text}}", 6, "'text' is no column type"),
        ("columns: {address: {}}", 6, "address has no members"),
        ("columns:\n      tags: [decimal(10,2)]", 7, "must name one type"),
        ("columns: {tags: [7]}", 6, "7 is no column type"),
        (f"columns: {{tags: {'[' * 9}int{']' * 9}}}", 6, "nested deeper than 8"),
        ("key: [id]", 6, "needs `columns`"),
        ("seed: staff.csv", 6, "needs `columns`"),
        ("partition_by: [id]", 6, "needs `columns`"),
        (f"{SOME}key: [ID]", 7, "'ID' is none of the columns"),
        (f"{SOME}key: [id, id]", 7, "twice"),
        (f"{SOME}key: [share]", 7, "share cannot be in a key"),
        (f"{SOME}key: [tags]", 7, "tags cannot be in a key"),
        (f"{SOME}partition_by: [bucket(4, id)]", 7, "quoted"),
        (f"{SOME}partition_by: [day(site)]", 7, "day cannot take site"),
        (f"{SOME}partition_by: [tags]", 7, "tags is nested"),
        (f"{SOME}partition_by: [id, 'bucket(2, id)']", 7, "by id twice"),
    ],
)
def test_mistakes_are_named_with_their_line(tmp_path, keys, line, cause):
    with pytest.raises(InputError, match=f"(?s)line {line}: .*{cause}"):
        lab_with(tmp_path, keys)


@pytest.mark.parametrize(
    ("keys", "engine", "warned"),
    [
        ("key: [id]\n    partition_by: [site]", "pyflink", True),
        ("key: [id]\n    partition_by: [site]", "pyspark", False),
        ("key: [id, site]\n    partition_by: [site, 'bucket(4, id)']", "pyflink", False),
        ("partition_by: [site]", "pyflink", False),
    ],
)
def test_a_partition_outside_the_key_is_warned_of_where_flink_may_write(tmp_path, keys, engine, warned):
    lab = lab_with(tmp_path, SOME + keys, f"{{job: {{engine: {engine}, file: job.py}}}}")
    warnings = list(lab.store_of("staff").warnings(lab.file.datasets["staff"], lab))
    assert ["Add site to the key" in each for each in warnings] == [True] * warned
