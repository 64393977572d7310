"""A lab of PostgreSQL and dbt, which needs no JVM."""

import os
import shutil
from decimal import Decimal
from pathlib import Path

import pytest

from lab.components.database.connection import query
from lab.components.database.outside import OutsideDatabase, endpoint_of
from lab.core.endpoints import Endpoints
from lab.testing import Lab
from tests.components.database_server import running_database

PROJECT = Path(__file__).parent / "dbt_lab"
RELATION = "test.marts.relationships_sales_customer_id__id__source_shop_clients_"
TESTS = ("test.marts.no_refunds", "test.marts.not_null_revenue_revenue", RELATION)


def started(tmp_path, runtime="native"):
    folder = shutil.copytree(PROJECT, tmp_path / "a lab")
    return Lab(folder / ".lab", file=folder / "lab.yaml", runtime=runtime, lineage="journal")


@pytest.fixture
def marts(tmp_path):
    with started(tmp_path) as lab:
        lab.up()
        yield lab


def sql(lab, statement):
    endpoint = endpoint_of(OutsideDatabase(lab.env()["DATABASE_URL"]))
    return query(Endpoints("lab", {"database": endpoint}), statement)


def statuses(lab):
    checks = lab.verify().checks
    return {each.name: each.status for each in checks if each.name.startswith(("test.", "pipeline."))}


def assert_built(lab):
    assert statuses(lab) == dict.fromkeys(("pipeline.marts", *TESTS), "passed")
    revenue = {row["name"]: row["revenue"] for row in lab.data.rows("revenue")}
    assert revenue == {"Germany": Decimal("4.75"), "France": Decimal(2)}
    drawn = lab.cli("graph").stdout
    assert "unknown" not in drawn
    assert "lab.public.customers  (postgres://database:5432)" in drawn
    assert "lab.public.orders.amount" in lab.cli("trace", "lab.marts.revenue.revenue").stdout
    files = (
        sorted(each.relative_to(root) for each in root.rglob("*")) for root in (PROJECT, lab.home.parent)
    )
    assert next(files) == [each for each in next(files) if each.parts[0] != ".lab"]


@pytest.mark.stack
def test_a_project_is_built_once_and_again_when_a_source_changes(marts):
    assert_built(marts)
    assert "Running marts" not in marts.cli("up").stderr

    sql(marts, "UPDATE marts.revenue SET revenue = NULL")
    assert statuses(marts) == {"pipeline.marts": "failed", **dict.fromkeys(TESTS, "skipped")}
    marts.up()
    assert_built(marts)

    sql(marts, "UPDATE orders SET amount = -1 WHERE id = 1")
    assert statuses(marts) == {"pipeline.marts": "failed", **dict.fromkeys(TESTS, "skipped")}
    assert "marts/tests/no_refunds.sql: the test no_refunds failed" in marts.cli("up", exit_code=1).stderr
    assert statuses(marts) == {
        **dict.fromkeys(TESTS, "skipped"),
        **dict.fromkeys(("pipeline.marts", "test.marts.no_refunds"), "failed"),
    }
    why = marts.cli("why", "lab.marts.revenue", exit_code=None).stdout
    assert "no_refunds" in why
    assert "not_null" not in why


@pytest.mark.stack
@pytest.mark.extended
def test_a_drill_alters_a_table_once_and_breaks_a_model(marts):
    assert "none of these statements has run" in marts.cli("drill", "typo", exit_code=2).stderr
    marts.cli("drill", "--undo")
    for _ in range(2):
        marts.cli("drill", "rename")
    why = marts.cli("why", "lab.marts.revenue", exit_code=None).stdout
    assert 'models/sales.sql: column "amount" does not exist' in why
    marts.cli("drill", "--undo")
    assert_built(marts)

    marts.cli("drill", "rename")
    marts.cli("reset")
    assert "marts failed, as the drill intends" in marts.cli("drill", "rename").stderr


@pytest.mark.stack
@pytest.mark.extended
def test_a_contract_fails_while_it_lists_a_model_that_was_deleted(marts):
    folder, contract = marts.home.parent, marts.home.parent / "lineage.yaml"
    contract.write_text(marts.cli("snapshot").stdout)
    assert marts.verify(contract).ok
    (folder / "marts" / "models" / "revenue.sql").unlink()
    marts.up()
    failed = [each.name for each in marts.verify(contract).checks if each.status == "failed"]
    assert failed == ["lineage.job.lab.marts.marts.revenue.build.run"]
    contract.write_text(marts.cli("snapshot").stdout)
    assert marts.verify(contract).ok


@pytest.mark.stack
@pytest.mark.extended
def test_a_project_builds_in_an_outside_database_whose_password_stays_secret(tmp_path, monkeypatch):
    password = f"p@ss {os.urandom(6).hex()} {{{{ 1 }}}}"
    monkeypatch.setenv("SHOP_PASSWORD", password)
    with running_database(tmp_path / "server") as server, started(tmp_path) as lab:
        query(server.endpoints, f"CREATE ROLE analyst LOGIN PASSWORD '{password}'")
        query(server.endpoints, "CREATE DATABASE shop OWNER analyst")
        url = server.endpoints.url("database").replace("/lab", "/shop")
        with (lab.home.parent / "lab.yaml").open("a") as file:
            file.write(
                f"services: {{database: {{url: '{url}', user: analyst, password: '${{env:SHOP_PASSWORD}}'}}}}"
            )
        lab.up()
        assert len(list(lab.data.rows("revenue"))) == 2
        assert "own source database" in lab.cli("drill", "rename", exit_code=2).stderr
        secret = password.split()[1].encode()
        assert [each for each in lab.home.rglob("*") if each.is_file() and secret in each.read_bytes()] == []


PEOPLE = "{{ source('shop', 'clients') }}"
# The integration's parser finds only `p.id` in each, or a source that does not exist.
MISREAD = {
    "whole_row": f"select p.id || to_jsonb(p.*)::text as x from {PEOPLE} p",
    "lateral_join": f"select p.id || e.v as x from {PEOPLE} p cross join lateral (select p.country as v) e",
    "unnested": f"select p.id || v as x from {PEOPLE} p, unnest(array[p.country]) as v",
    "renamed": f"select q.id as x from (select country, id from {PEOPLE}) as q(id, country)",
    "renamed_cte": f'with "C d"(id, country) as (select country, id from {PEOPLE}) select id as x from "C d"',
}


@pytest.mark.stack
@pytest.mark.extended
def test_what_dbt_does_not_know_of_a_model_is_not_taken_for_fine(tmp_path):
    plain = "select lower(cast(amount as varchar(9))) || 'a b(c).*' as x from public.orders"
    with started(tmp_path) as lab:
        models = lab.home.parent / "marts" / "models"
        shutil.rmtree(models.parent / "tests")
        for name in ("sales", "revenue"):
            (models / f"{name}.sql").unlink()
        (models / "schema.yml").write_text(
            "sources: [{name: shop, schema: public, tables: [{name: clients, identifier: customers}]}]"
        )
        for name, text in {**MISREAD, "by_name": plain}.items():
            (models / f"{name}.sql").write_text(text)
        lab.up()
        reached = lab.cli("impact", "lab.public.customers.country").stdout
        assert [name for name in MISREAD if f"lab.marts.{name} (any column)" not in reached] == []
        assert "lab.marts.by_name.x" in lab.cli("impact", "lab.public.orders.amount").stdout
        assert "lab.marts.by_name" in lab.cli("impact", "lab.public.orders").stdout
        assert statuses(lab) == {"pipeline.marts": "passed"}

        sql(lab, "UPDATE orders SET amount = 0")
        assert '"orders" has changed' in lab.cli("verify", exit_code=1).stdout
        sql(lab, "DROP VIEW marts.renamed")
        assert '"renamed", which it built, is gone' in lab.cli("verify", exit_code=1).stdout
