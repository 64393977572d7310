"""The three kinds of dataset, without their servers."""

from types import SimpleNamespace

import pytest

from lab.core.datasets import Data, Datasets
from lab.core.endpoints import Endpoints
from lab.core.errors import InputError
from lab.core.store import UnreadableError
from lab.lifecycle.datasets import creation_steps, delete_datasets
from lab.lifecycle.session import load_lab
from lab.lineage.model.graph import Name

LAB = """
version: 1
pipelines: {}
datasets:
  changes: {topic: shop.orders}
  archive: {bucket: landing, prefix: /orders@2/}
  lake: {table: shop.orders}
"""
OWN_SERVERS = {"kafka": ["kafka"], "s3": ["minio"], "iceberg": ["catalog"], "schema_registry": ["registry"]}


@pytest.fixture
def described(tmp_path):
    (tmp_path / "lab.yaml").write_text(LAB)
    return load_lab(tmp_path / "lab.yaml")


@pytest.fixture
def datasets(described):
    return Datasets(described, Endpoints("lab", {}))


def session_of(described, datasets, *, outside=None, created=()):
    warnings, outside = [], {name: SimpleNamespace(url=url) for name, url in (outside or {}).items()}
    return SimpleNamespace(
        lab=described,
        warnings=warnings,
        stack=SimpleNamespace(
            outside=outside, servers_of=lambda name: [] if name in outside else OWN_SERVERS[name]
        ),
        home=SimpleNamespace(state=SimpleNamespace(created=created), remember_seed=lambda *_: None),
        context=SimpleNamespace(datasets=datasets, progress=SimpleNamespace(warn=warnings.append)),
    )


def test_identities_are_those_that_homes_have_stored(datasets):
    assert [store.identity for store in datasets.values()] == [
        "topic:shop.orders",
        "folder:landing/orders@2",
        "table:shop.orders",
    ]


@pytest.mark.parametrize(
    ("namespace", "name", "owners"),
    [
        ("kafka://kafka:9092", "shop.orders", ["changes"]),
        ("http://catalog:8181", "shop.orders", ["lake"]),
        ("mysql://db:3306", "shop.orders", []),
        ("s3://landing", "/orders@2", ["archive"]),
        ("s3://other", "orders@2", []),
    ],
)
def test_a_name_in_lineage_stands_for_one_dataset_at_most(datasets, namespace, name, owners):
    assert [short for short, store in datasets.items() if store.is_named(Name(namespace, name))] == owners


@pytest.mark.parametrize(
    ("reader", "message"),
    [
        ("records", "no topic dataset.*\nIt has: changes"),
        ("lines", "It has: archive"),
        ("rows", "It has: lake"),
    ],
)
def test_data_names_the_datasets_that_a_reader_takes(datasets, reader, message):
    with pytest.raises(InputError, match=message):
        getattr(Data(datasets), reader)("nothing")


def test_a_dataset_is_created_after_the_own_servers_that_it_needs(described, datasets):
    steps = creation_steps(session_of(described, datasets, outside={"kafka": "theirs:9092"}))
    assert {name: set(step.needs) for name, step in steps.items()} == {
        "create:kafka": {"registry"},
        "create:s3": {"minio"},
        "create:iceberg": {"catalog", "minio", "create:s3"},
    }


@pytest.mark.parametrize(("created_at", "kept"), [("theirs:9092", []), ("another:9092", ["changes"])])
def test_on_an_outside_server_only_what_the_lab_created_is_deleted(described, datasets, created_at, kept):
    left = set(datasets)
    for name, store in datasets.items():
        store.delete = lambda name=name: left.remove(name)
    session = session_of(
        described, datasets, outside={"kafka": "theirs:9092"}, created=[f"topic:shop.orders@{created_at}"]
    )
    delete_datasets(session)
    assert list(left) == [warning.split()[0] for warning in session.warnings] == kept


def test_a_topic_of_compressed_values_is_searched_and_then_called_unreadable(datasets):
    records = [SimpleNamespace(value=value, key=None, headers=[]) for value in (b"\x1f\x8b\x08\x00", None)]
    datasets.clients.get = lambda client: SimpleNamespace(
        bounds=lambda topics: ({}, {}), consume=lambda *_: records
    )
    batches = datasets["changes"].scan()
    assert len(next(batches)["(value)"]) == 2
    with pytest.raises(UnreadableError, match="1 of its records"):
        next(batches)
