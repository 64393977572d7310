"""What the last release offered without a running lab is still offered."""

import json
import re
from pathlib import Path

import pytest

from tests.release.shapes import lost_keys

pytestmark = pytest.mark.engines


def test_every_command_flag_and_python_name_remains(released, current):
    script = Path(__file__).with_name("surface.py")
    old, new = (
        set(each.run(script, each.root / "emitters").stdout.splitlines()) for each in (released, current)
    )
    assert {"lab up --orders takes 1", "lab.testing.Lab.up(orders) by name"} < old
    assert sorted(old - new) == []


@pytest.fixture(scope="module")
def stored(released, tmp_path_factory):
    """Files as the release writes them, and a graph that has lost an edge and a column edge since."""
    folder = tmp_path_factory.mktemp("stored")
    for name in ("recording.json", "lineage.yaml"):
        (folder / name).write_bytes((released.root / "jobs" / name).read_bytes())
    released.lab("snapshot", "--from", "recording.json", "--output", "snapshot.yaml", cwd=folder)
    graph = released.json("graph", "--from", "recording.json", cwd=folder)
    (folder / "graph.json").write_text(json.dumps(graph))
    less = graph | {"edges": graph["edges"][1:], "column_edges": graph["column_edges"][1:]}
    (folder / "less.json").write_text(json.dumps(less))
    return folder


@pytest.mark.parametrize(
    "command",
    [
        "graph --from recording.json",
        "graph --from graph.json",
        "impact kafka::orders.price --from recording.json",
        "impact kafka::orders --from graph.json",
        "trace shop.supplier_summary.revenue --from recording.json",
        "why shop.supplier_summary --from recording.json",
        "history ingest-orders --from recording.json",
        "history shop.orders --from recording.json",
        "diff graph.json recording.json",
        "diff graph.json less.json",
        "verify --from recording.json --contract snapshot.yaml",
        "verify --from less.json --contract snapshot.yaml",
    ],
)
def test_stored_files_give_the_same_exit_code_and_json_keys(released, current, stored, command):
    old, new = (
        each.lab(*command.split(), "--json", cwd=stored, exit_codes=(0, 1)) for each in (released, current)
    )
    assert new.returncode == old.returncode, new.stdout
    assert lost_keys(json.loads(old.stdout), json.loads(new.stdout)) == []


def test_a_lost_key_is_noticed():
    assert lost_keys({"a": [{"b": 1}, {"c": 2}]}, {"a": [{"b": 3}], "d": 4}) == ["a.c"]


@pytest.mark.parametrize("schema", ["lab.json", "contract.json"])
def test_every_key_of_lab_files_and_contracts_remains(released, current, schema):
    def keys(installation):
        found = set()
        text = (installation.root / "docs" / "schemas" / schema).read_text()
        json.loads(text, object_hook=lambda node: found.update(node.get("properties", ())) or node)
        return found

    assert "version" in keys(released)
    assert sorted(keys(released) - keys(current)) == []


def test_every_connector_setting_remains(released, current):
    def settings(installation):
        sources = installation.root.glob("connectors/*/src/main/**/*Settings.java")
        return {name for each in sources for name in re.findall(r'"([a-z]\w*(?:\.\w+)+)"', each.read_text())}

    assert "s3.bucket" in settings(released)
    assert sorted(settings(released) - settings(current)) == []
