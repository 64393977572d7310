"""How a lab gets its source database, with nothing started."""

import pytest

from lab.components.database.component import COMPONENT
from lab.components.database.store import SqlTableSpec, SqlTableStore
from lab.core.endpoints import Endpoints
from lab.core.errors import InputError
from lab.core.store import Clients
from lab.lineage.model.graph import Name
from lab.testing import Lab
from tests.components.test_declarations import rendered, stack_for

JOB = {"pipelines": {"job": {"engine": "command", "run": ["true"]}}}


def variables_of(tmp_path, **database):
    stack = stack_for(tmp_path, JOB | {"services": {"database": database}})
    assert list(stack.services) == ["journal"]
    return stack.outside["database"], stack.endpoints(str, lambda name: 1, from_container=False).environment()


def test_a_lab_without_the_database_keeps_its_names(tmp_path, monkeypatch):
    monkeypatch.setenv("DATABASE_URL", "the user's")
    config = {"connector.class": "C", "url": "${env:DATABASE_URL}"}
    stack = stack_for(tmp_path, {"pipelines": {"database": {"engine": "connect", "config": config}}})
    assert "postgres" not in stack.artifacts
    assert rendered(tmp_path, stack)[1] == {"DATABASE_URL": "the user's"}


def test_credentials_in_the_url_are_moved_out_of_it(tmp_path, monkeypatch):
    url = "postgresql://a%20b:p%40ss%2F@db.example:6432/shop?sslmode=require"
    monkeypatch.setenv("SHOP", url)
    outside, variables = variables_of(tmp_path, url="${env:SHOP}")
    assert outside.url == "postgresql://db.example:6432/shop?sslmode=require"
    assert {name: value for name, value in variables.items() if name.startswith("DATABASE_")} == {
        "DATABASE_HOST": "db.example",
        "DATABASE_PORT": "6432",
        "DATABASE_NAME": "shop",
        "DATABASE_USER": "a b",
        "DATABASE_PASSWORD": "p@ss/",
        "DATABASE_URL": url,
        "DATABASE_JDBC_URL": "jdbc:postgresql://db.example:6432/shop?sslmode=require",
    }


def test_a_password_may_be_a_variable_inside_the_url(tmp_path, monkeypatch):
    monkeypatch.setenv("SECRET", "p@ss%41")
    _, variables = variables_of(tmp_path, url="postgres://me:${env:SECRET}@db.example/shop")
    assert (variables["DATABASE_PASSWORD"], variables["DATABASE_PORT"]) == ("p@ss%41", "5432")


@pytest.mark.parametrize(
    ("url", "said"),
    [
        ("mysql://me:hunter2@db/shop", "must be like"),
        ("postgresql://me:hunter2@db:port/shop", "must be like"),
        ("postgresql://me:hunter2@db", "must be like"),
        ("postgresql://me@db/shop?password=hunter2", "no other options"),
        ("postgresql://me:hunter2@db/shop?sslmode=yes", "sslmode must be"),
        ("postgresql://db/shop", "user is missing"),
    ],
)
@pytest.mark.parametrize("in_variable", [False, True])
def test_a_wrong_url_is_refused_without_its_password(tmp_path, monkeypatch, url, said, in_variable):
    monkeypatch.setenv("SHOP", url)
    with pytest.raises(InputError, match=said) as refusal:
        variables_of(tmp_path, url="${env:SHOP}" if in_variable else url)
    assert "hunter2" not in str(refusal.value)


def with_table(tmp_path, pipelines=JOB, **dataset):
    return stack_for(tmp_path, pipelines | {"datasets": {"staff": {"sql_table": "hr.staff", **dataset}}})


def test_a_table_starts_the_database_and_closes_its_name(tmp_path):
    assert list(with_table(tmp_path).services) == ["database", "journal"]
    with pytest.raises(InputError, match="database is the name of a server"):
        with_table(tmp_path, {"pipelines": {"database": JOB["pipelines"]["job"]}})


@pytest.mark.parametrize(
    ("dataset", "said"),
    [
        ({"sql_table": "lab.hr.staff"}, "sql_table"),
        ({"sql_table": "ä" * 32}, "no name that PostgreSQL can keep"),
        ({"columns": {"a\0b": "int"}}, "no name that PostgreSQL can keep"),
        ({"columns": {"xmin": "int"}}, "a column xmin of its own"),
        ({"seed": "lab.yaml"}, "needs `columns`"),
    ],
)
def test_a_table_that_cannot_be_created_is_refused(tmp_path, dataset, said):
    with pytest.raises(InputError, match=said):
        with_table(tmp_path, **dataset)


@pytest.mark.parametrize(
    ("namespace", "name", "is_ours"),
    [
        ("postgres://database:5432", "lab.public.staff", True),
        ("postgres://127.0.0.1:20000", "lab.public.staff", True),
        ("postgres://db.example:5432", "lab.public.staff", False),
        ("postgres://database:5432", "lab.hr.staff", False),
        ("kafka://database:5432", "lab.public.staff", False),
    ],
)
def test_a_table_is_found_in_lineage_by_its_server_and_its_whole_name(namespace, name, is_ours):
    endpoints = Endpoints(
        "lab", {"database": COMPONENT.own_endpoint("127.0.0.1", 20000, from_container=False)}
    )
    assert SqlTableStore(SqlTableSpec("staff"), Clients(endpoints)).is_named(Name(namespace, name)) == is_ours


def test_a_seed_with_a_nul_is_refused_before_any_server_starts(tmp_path):
    (tmp_path / "staff.jsonl").write_text('{"tags": ["a"]}\n{"tags": ["a\\u0000"]}\n')
    with_table(tmp_path, columns={"tags": ["string"]}, seed="staff.jsonl")
    with Lab(tmp_path / "home") as lab:
        said = lab.cli("up", "--file", tmp_path / "lab.yaml", "--runtime=native", exit_code=2).stderr
        assert "staff.jsonl, line 2: column tags holds a NUL" in said
        assert not (lab.home / "logs").exists()
