import random
from dataclasses import replace

import pytest
from lineage_emitters._plan.lineage import derive
from lineage_emitters._plan.model import Plan, Table
from lineage_emitters._plan.naming import datasets_of, spark_type
from lineage_emitters.datasets import Dataset
from lineage_emitters.table import UnsupportedPlan

from tests.emitters.plans import SAVED, expected_edges, found_edges
from tests.emitters.queries import QUERIES

SUPPORTED = [name for name, query in QUERIES.items() if query.edges]


def lineage_of(name, *, json_fields=None, names=None, strict=True):
    return derive(SAVED[name], json_fields or QUERIES[name].json_fields, names or {}, strict=strict)


@pytest.mark.parametrize("name", SUPPORTED)
def test_column_edges(name):
    assert found_edges(lineage_of(name)) == expected_edges(QUERIES[name].edges)


@pytest.mark.parametrize("name", SUPPORTED)
def test_every_source_is_in_an_input_schema_or_marquez_would_drop_it(name):
    lineage = lineage_of(name)
    fields = {(d.namespace, d.name, field) for d in lineage.inputs for field in d.fields}
    for output in lineage.outputs:
        sources = [source for each in (output.rows, *output.columns.values()) for source in each]
        assert {(s.namespace, s.name, s.field) for s in sources} <= fields


@pytest.mark.parametrize(
    ("name", "cause", "tables"),
    [
        ("split_distinct", "unknown plan node IncrementalGroupAggregate", ["o"]),
        ("table_aggregate", "Flink cannot write this plan as JSON", ["p"]),
        ("from_a_data_stream", "external inline table", ["inline"]),
        ("batch_group_window", "Flink cannot write this plan as JSON", ["p"]),
    ],
)
def test_a_plan_beyond_the_helper_fails_if_strict_and_else_gives_tables_only(name, cause, tables, caplog):
    with pytest.raises(UnsupportedPlan, match=cause):
        lineage_of(name)
    lineage = lineage_of(name, strict=False)
    assert cause in caplog.text
    assert [dataset.name for dataset in lineage.inputs] == tables
    assert [output.dataset.name for output in lineage.outputs] == ["blackhole"]
    assert found_edges(lineage) == []


def test_a_changed_plan_layout_never_stops_a_job_that_is_not_strict():
    choose = random.Random(1).choice
    refused = 0
    for name in SUPPORTED * 5:
        plan = SAVED[name]
        node = choose(plan.nodes)
        broken = replace(
            node, spec={**node.spec, choose(sorted(node.spec)): choose([None, 7, "x", [], [99], {}])}
        )
        changed = replace(plan, nodes=[broken if each is node else each for each in plan.nodes])
        lineage = derive(changed, QUERIES[name].json_fields, {}, strict=False)
        assert [d.name for d in lineage.inputs] == [d.name for d in lineage_of(name).inputs]
        refused += not found_edges(lineage)
    assert refused > 20


def test_a_plan_that_cannot_be_read_at_all_fails_only_if_strict():
    plan = Plan([], [], "the catalog is down")
    assert derive(plan, {}, {"orders": ("a", "b")}, strict=False).inputs == []
    with pytest.raises(UnsupportedPlan, match="the catalog is down"):
        derive(plan, {}, {"orders": ("a", "b")}, strict=True)


def test_a_json_field_that_was_not_declared_is_not_guessed():
    with pytest.raises(UnsupportedPlan, match="'email', which `json_fields` does not list"):
        lineage_of("json_fields", json_fields={"blobs.payload": {"id": "string", "cart": "object"}})


def test_declared_json_fields_replace_the_raw_column():
    fields = {"id": "string", "email": "string", "cart": "object"}
    assert lineage_of("json_fields").inputs == [Dataset("kafka://broker:9092", "blobs", fields)]


def test_metadata_is_in_the_schema_only_where_an_edge_needs_it():
    assert "part" in lineage_of("projection").inputs[0].fields
    physical = ["id", "cust", "price", "tags", "addr", "addr.city", "addr.zip", "ts"]
    assert list(lineage_of("hashes").inputs[0].fields) == physical


@pytest.mark.parametrize("name", ["pushed_into_iceberg", "iceberg_by_connector"])
def test_an_iceberg_table_is_named_by_its_location_with_sparks_types(name):
    fields = {"id": "string", "name": "string", "home": "struct", "age": "long", "seen": "timestamp"}
    fields |= {"home.city": "string", "home.zip": "string"}
    assert lineage_of(name).inputs == [Dataset("file", "/data/lake/shop/people", fields)]


@pytest.mark.parametrize("spelling", ["p", "default_database.p", "default_catalog.default_database.p"])
def test_a_table_can_be_renamed(spelling):
    lineage = lineage_of("python_aggregate", names={spelling: ("pulsar://host:6650", "payments")})
    assert [(d.namespace, d.name) for d in lineage.inputs] == [("pulsar://host:6650", "payments")]
    assert "mean <- payments.amount AGGREGATION" in found_edges(lineage)


@pytest.mark.parametrize(
    "mistake",
    [{"names": {"people": ("a", "b")}}, {"json_fields": {"lake.shop.people.nmae": {"a": "string"}}}],
)
def test_a_key_that_matches_nothing_is_an_error_even_if_not_strict(mistake):
    with pytest.raises(ValueError, match=r"matches nothing in this job, whose tables are lake\.shop\.people"):
        lineage_of("pushed_into_iceberg", strict=False, **mistake)


ICEBERG = {"connector": "iceberg", "location": "s3a://warehouse/shop/orders/", "table-name": "shop.orders"}


@pytest.mark.parametrize(
    ("options", "dataset"),
    [
        (
            {**ICEBERG, "catalog-type": "rest", "uri": "http://catalog:8181"},
            Dataset("s3://warehouse", "shop/orders", aliases=(("http://catalog:8181", "shop.orders"),)),
        ),
        (
            {**ICEBERG, "uri": "thrift://one:9083,thrift://two:9083"},
            Dataset("s3://warehouse", "shop/orders", aliases=(("hive://one:9083", "shop.orders"),)),
        ),
        ({"connector": "filesystem", "path": "hdfs://nn:8020/a b/"}, Dataset("hdfs://nn:8020", "/a b")),
        ({"connector": "filesystem", "path": "gs://bucket/a/b"}, Dataset("gs://bucket", "a/b")),
        ({"connector": "filesystem", "path": "s3a://key:secret@bucket"}, Dataset("s3://bucket", "/")),
        ({"connector": "filesystem", "path": "abfss://box@host/a"}, Dataset("abfss://box@host", "a")),
        ({"connector": "filesystem", "path": "file:///data/x"}, Dataset("file", "/data/x")),
        (
            {"connector": "jdbc", "url": "jdbc:mysql://me:secret@a:1,b:2/shop?password=x", "table-name": "t"},
            Dataset("mysql://a:1", "shop.t"),
        ),
        (
            {"connector": "jdbc", "url": "jdbc:postgresql://db/shop", "table-name": "sales.t"},
            Dataset("postgres://db:5432", "shop.sales.t"),
        ),
        ({"connector": "jdbc", "url": "jdbc:oracle:thin:me/secret@db"}, Dataset("flink://cat", "db.t")),
        ({"connector": "kafka", "properties.bootstrap.servers": "a:1"}, Dataset("flink://cat", "db.t")),
    ],
)
def test_dataset_names(options, dataset):
    assert datasets_of(Table(["cat", "db", "t"], options, {})) == [dataset]


@pytest.mark.parametrize(
    ("flink", "spark"),
    [
        ("DECIMAL(10, 2) NOT NULL", "decimal(10,2)"),
        ("VARCHAR(20)", "string"),
        ("INT NOT NULL", "integer"),
        ("TIMESTAMP(3) *ROWTIME*", "timestamp_ntz"),
        ("TIMESTAMP_LTZ(6)", "timestamp"),
        ("ARRAY<DECIMAL(1, 0)>", "array"),
    ],
)
def test_types_are_spelled_as_spark_does(flink, spark):
    assert spark_type(flink) == spark
