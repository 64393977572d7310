"""What a lab gives Debezium, the Avro converter and Iceberg's sink, with nothing started."""

import json
from pathlib import Path
from types import SimpleNamespace
from zipfile import ZipFile

import pytest
from ruamel.yaml import YAML

from lab.components.connect import iceberg_sink, lineage
from lab.components.connect.engine import ENGINE
from lab.components.connect.settings import settings_of
from lab.core.engine import Context, RunRef
from lab.core.errors import InputError
from lab.journal.client import JournalClient
from lab.lifecycle.session import load_lab
from lab.resources import ROOT
from tests.components.test_declarations import rendered, stack_for
from tests.docs.transcripts import blocks

PINNED = {"debezium-postgres", "avro-converter", "iceberg-sink"}
HISTORY = {
    "type": "struct",
    "fields": [
        {"name": "pay", "type": "decimal(8, 2)"},
        {"name": "tags", "type": {"type": "list", "element": "string"}},
    ],
}


@pytest.fixture
def document():
    (example,) = blocks((ROOT / "docs/integrations/debezium.md").read_text(), "yaml")
    return YAML(typ="safe").load(example)


@pytest.fixture
def catalog(monkeypatch):
    found = SimpleNamespace(
        exists=lambda table: True,
        location=lambda table: "s3://warehouse/hr/history",
        schema=lambda table: HISTORY,
    )
    monkeypatch.setattr(iceberg_sink, "tables", lambda clients: found)
    return found


def context_for(tmp_path, document):
    endpoints = stack_for(tmp_path, document).endpoints(str, lambda name: 1, from_container=False)
    return Context(
        load_lab(tmp_path / "lab.yaml"), tmp_path, None, endpoints, SimpleNamespace(clients=None), 2, None
    )


def settings(tmp_path, document, name):
    context, run = context_for(tmp_path, document), RunRef(name, "1")
    pipeline = context.lab.file.pipelines[name]
    return lineage.with_transform_settings(context, run, pipeline, settings_of(context, run, pipeline))


def worker_properties(tmp_path, stack):
    rendered(tmp_path, stack)
    return next(tmp_path.rglob("connect.properties")).read_text()


def test_the_demo_pays_for_none_of_it(tmp_path):
    stack = stack_for(tmp_path)
    assert not PINNED & stack.artifacts
    assert "exactly.once" not in worker_properties(tmp_path, stack)


def test_a_lab_gets_the_plugins_that_it_names(tmp_path, document):
    assert stack_for(tmp_path, document).artifacts >= PINNED
    del document["pipelines"]["keep-history"]
    stack = stack_for(tmp_path, document)
    assert PINNED - stack.artifacts == {"iceberg-sink"}
    assert "exactly.once.source.support=enabled" in worker_properties(tmp_path, stack)


@pytest.mark.parametrize(
    ("jar", "is_pinned"),
    [
        ("io.debezium:debezium-connector-postgres:3.0.0.Final?transitive=true", False),
        ("theirs.jar", False),
        ("other.jar", True),
    ],
)
def test_the_users_own_version_rules_the_pinned_one_out(tmp_path, document, jar, is_pinned):
    with ZipFile(tmp_path / "theirs.jar", "w") as archive:
        archive.writestr("io/debezium/connector/postgresql/PostgresConnector.class", "")
    Path(tmp_path, "other.jar").touch()
    document["pipelines"]["capture"]["config"]["value.converter"] = "Own"
    document["pipelines"]["capture"]["jars"] = [jar]
    assert ("debezium-postgres" in stack_for(tmp_path, document).artifacts) == is_pinned


@pytest.mark.parametrize(
    ("dataset", "lacking"),
    [("staff", "database"), ("history", "catalog"), ("staff_changes", "schema registry")],
)
def test_a_server_that_nothing_starts_is_a_mistake(tmp_path, document, dataset, lacking):
    del document["datasets"][dataset]
    for each in document["pipelines"].values():
        del each["reads"]
    with pytest.raises(InputError, match=f"needs a {lacking}, and nothing"):
        stack_for(tmp_path, document)


def test_no_credential_is_among_the_settings_or_in_a_rendered_file(tmp_path, document, catalog):
    document["services"] = {
        "database": {"url": "postgresql://me:hunter2@db/hr"},
        "s3": {"url": "http://s3", "access_key": "hunter2", "secret_key": "hunter2"},
        "catalog": {"url": "http://catalog", "properties": {"token": "hunter2"}},
    }
    both = settings(tmp_path, document, "capture") | settings(tmp_path, document, "keep-history")
    assert "hunter2" not in json.dumps(both)
    assert both["iceberg.catalog.token"] == "${env:LAB_CATALOG_TOKEN}"
    project, secrets = rendered(tmp_path, stack_for(tmp_path, document))
    assert "LAB_CATALOG_TOKEN" in project["services"]["connect"]["environment"]
    assert "hunter2" in secrets.values() and "hunter2" not in json.dumps(project)


def test_a_connector_with_a_database_of_its_own_is_left_alone_and_not_vouched_for(tmp_path, document):
    context, run = context_for(tmp_path, document), RunRef("capture", "1")
    assert ENGINE.blind_spot(context, run, context.lab.file.pipelines["capture"]) is None

    document["pipelines"]["capture"]["config"]["provide.transaction.metadata"] = False
    context = context_for(tmp_path, document)
    assert "metadata is off" in ENGINE.blind_spot(context, run, context.lab.file.pipelines["capture"])

    document["pipelines"]["capture"]["config"]["database.hostname"] = "db"
    given, context = settings(tmp_path, document, "capture"), context_for(tmp_path, document)
    assert "slot.name" not in given and given["transforms.lineage.input.namespace"] == "postgres://db:5432"
    assert "no end" in ENGINE.blind_spot(context, run, context.lab.file.pipelines["capture"])


def test_the_sinks_table_is_described_as_spark_names_it(tmp_path, document, catalog):
    def output():
        given = settings(tmp_path, document, "keep-history")
        assert given["transforms"] == "lab-input,unwrap,lineage"
        return {key.partition(".output.")[2]: value for key, value in given.items() if ".output." in key}

    described = output()
    assert json.loads(described.pop("schema")) == [
        {"name": "pay", "type": "decimal(8,2)"},
        {"name": "tags", "type": "array", "fields": [{"name": "_element", "type": "string"}]},
    ]
    assert described == {
        "namespace": "s3://warehouse",
        "name": "hr/history",
        "symlink.namespace": "${env:ICEBERG_REST_URI}",
        "symlink.name": "hr.history",
    }
    document["pipelines"]["keep-history"]["config"]["iceberg.tables.evolve-schema-enabled"] = True
    assert output() == described
    catalog.exists = lambda table: False
    assert output() == {"namespace": "${env:ICEBERG_REST_URI}", "name": "hr.history"}


def test_a_new_run_starts_with_the_tables_that_it_still_captures(tmp_path, document, monkeypatch):
    def event(run_id, table, column):
        source = {"namespace": "postgres://db", "name": f"lab.public.{table}"}
        facets = {"columnLineage": {"fields": {column: {"inputFields": [source | {"field": column}]}}}}
        topic = {"namespace": "kafka://kafka", "name": table, "facets": facets}
        return {"run": {"runId": run_id}, "job": {"name": "capture"}, "inputs": [source], "outputs": [topic]}

    events = [event("0", "staff", "pay"), event("0", "staff", "salary"), event("0", "sites", "id")]
    posted = []
    monkeypatch.setattr(
        JournalClient, "portable_events", lambda self: [*events, event("other", "staff", "x")]
    )
    monkeypatch.setattr(JournalClient, "post", lambda self, event: posted.append(event))
    given, endpoints = settings(tmp_path, document, "capture"), context_for(tmp_path, document).endpoints
    run = RunRef("capture", "01890a5d-ac96-774b-bcce-b302099a8057")

    lineage.announce(endpoints, run, given, given | {"transforms.lineage.run.id": "0"})
    lineage.announce(endpoints, run, given, given | {"transforms.lineage.run.id": "0", "topic.prefix": "old"})
    assert [each["name"] for each in posted[0]["inputs"]] == ["lab.public.staff"]
    assert posted[0]["outputs"] == events[1]["outputs"]
    assert not posted[1].get("outputs")
