"""`lab init`, the schema of lab.yaml, and what its mistakes look like. Nothing here starts a server."""

import json
import re
import sys
from pathlib import Path

import pytest
import yaml
from jsonschema import Draft202012Validator

from lab.cli.main import main
from lab.core.errors import InputError
from lab.lifecycle.choices import StartOptions, choose_lab
from lab.lifecycle.session import load_lab
from lab.lifecycle.up import _check_inputs
from lab.lineage.contracts.contract import load_contract
from lab.preparing.scaffold import lab_schema, scaffold
from lab.resources import JOBS

DOCS = Path(__file__).parents[2] / "docs"
LAB = """\
version: 1
datasets:
  orders: {topic: orders}
  lake:
    table: shop.orders
    columns: {price: "decimal(10,2)"}
pipelines:
  load:
    engine: pyspark
    file: job.py
    reads: [orders]
  report:
    engine: command
    run: [python, job.py]
    after: [load]
  copy:
    engine: connect
    config:
      connector.class: Sink
      endpoint: ${env:AWS_ENDPOINT_URL}
producer: report
"""


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "job.py").touch()
    # Should a mistake get past the checks, the command must fail here and not start a lab.
    monkeypatch.setattr("lab.lifecycle.up._prepare", lambda *_: pytest.fail("it went on to start"))

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["lab", *arguments])
        with pytest.raises(SystemExit) as exited:
            main()
        return exited.value.code, capsys.readouterr().err

    return run


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_init_writes_the_demo_which_up_then_takes(cli, tmp_path, monkeypatch):
    code, said = cli("init", "new/my lab")
    assert (code, said.splitlines()[-1]) == (0, "  cd 'new/my lab' && lab up")
    folder = tmp_path / "new" / "my lab"
    monkeypatch.chdir(folder)
    chosen = choose_lab(StartOptions(), None)
    assert (chosen.path, chosen.file) == (folder / "lab.yaml", load_lab(JOBS / "lab.yaml").file)
    assert load_contract(chosen.contract) == load_contract(JOBS / "lineage.yaml")
    for path in JOBS.rglob("*.py"):
        assert (folder / path.relative_to(JOBS)).read_bytes() == path.read_bytes()
    assert not list(folder.rglob("__pycache__"))


@pytest.mark.parametrize("name", ["lab.yaml", "lineage.yaml"])
def test_each_file_names_a_schema_beside_it_that_it_meets(tmp_path, name):
    scaffold(tmp_path)
    text = (tmp_path / name).read_text()
    schema = json.loads((tmp_path / re.match(r"# yaml-language-server: \$schema=(.+)", text)[1]).read_text())
    Draft202012Validator.check_schema(schema)
    Draft202012Validator(schema).validate(yaml.safe_load(text))
    assert not Draft202012Validator(schema).is_valid(yaml.safe_load(text) | {"pipeline": {}})


@pytest.mark.parametrize("taken", ["mine", "mine/supplier_summary.py", "mine/producer"])
def test_init_overwrites_nothing_and_then_writes_nothing(cli, tmp_path, taken):
    (tmp_path / taken).parent.mkdir(exist_ok=True)
    (tmp_path / taken).write_text("my own")
    before = contents(tmp_path)
    code, said = cli("init", "mine")
    assert (code, f"{taken} exists already" in said) == (2, True)
    assert contents(tmp_path) == before


def test_init_does_not_write_through_a_dangling_link(cli, tmp_path):
    (tmp_path / "lab.yaml").symlink_to("elsewhere")
    assert cli("init", ".")[0] == 2
    assert not (tmp_path / "elsewhere").exists()


def test_init_shares_a_folder_with_other_files(cli, tmp_path):
    assert cli("init", ".")[0] == 0
    assert (tmp_path / "job.py").exists() and (tmp_path / "lab.yaml").exists()


def test_the_published_schema_is_current():
    published = json.loads((DOCS / "schemas" / "lab.json").read_text())
    assert published == json.loads(json.dumps(lab_schema())), "docs/own-labs.md says how to renew it"


def test_the_reference_names_every_key():
    page, definitions = (DOCS / "own-labs.md").read_text(), lab_schema()["$defs"]
    models = [name for name in definitions if name.endswith(("Pipeline", "DatasetSpec", "LabFile"))]
    assert len(models) == 9
    assert [key for name in models for key in definitions[name]["properties"] if f"`{key}`" not in page] == []


@pytest.mark.parametrize(
    ("old", "new", "line", "words"),
    [
        ("producer:", "produser:", 21, "Did you mean 'producer'?"),
        ("    reads:", "    raeds:", 11, "unknown key 'raeds'"),
        ("    reads: [orders]", "    streaming: true", 11, "unknown key 'streaming'"),
        ("engine: pyspark", "engine: spark", 9, "Did you mean 'pyspark'?"),
        ("    engine: pyspark\n", "", 8, "has no 'engine'"),
        ("file: job.py", "file: jobs.py", 10, "there is no file"),
        ("python, job.py", "python, jobs.py", 14, "there is no file"),
        ("[python, job.py]", "python job.py", 14, "must be a list"),
        ("reads: [orders]", "jars: [lib/extra.jar]", 11, "there is no file"),
        ("reads: [orders]", "reads: [order]", 11, "Did you mean 'orders'?"),
        ("reads: [orders]", "after: [report]", 11, "cycle: load -> report -> load"),
        ("reads: [orders]", "after: [load]", 11, "cycle: load -> load"),
        ("after: [load]", "after: [lead]", 15, "Did you mean 'load'?"),
        ("producer: report", "producer: load", 21, "engine: command"),
        ("producer: report", "contract: gone.yaml", 21, "there is no file"),
        ("producer: report", "checks: gone.py", 21, "there is no file"),
        ("producer: report", "openlineage_version: latest", 21, "openlineage_version"),
        ("  report:", "  load:", 12, "load"),
        ("  copy:", "  kafka:", 16, "name of a server"),
        ("  copy:", "  my copy:", 16, "'my copy'"),
        ("connector.class", "class", 18, "connector.class is missing"),
        ("{topic: orders}", "{topic: orders, bucket: landing}", 3, "exactly one kind"),
        ("{topic: orders}", "{topic: my orders}", 3, "'my orders'"),
        ("table: shop.orders", "table: orders", 5, "'orders'"),
        ('"decimal(10,2)"', "money", 6, "no column type"),
        ('"decimal(10,2)"', "decimal(10,2)", 6, "quoted"),
        ("    file:", "\tfile:", 10, "tab"),
        ("version: 1", "version: 2", 1, "newer"),
    ],
)
def test_a_mistake_is_named_with_its_line_before_anything_starts(cli, tmp_path, old, new, line, words):
    assert LAB.count(old) == 1
    (tmp_path / "lab.yaml").write_text(LAB.replace(old, new))
    code, said = cli("up")
    assert code == 2
    assert re.search(rf"lab\.yaml(:|, line ){line}\b", said) and words in said, said
    assert not (tmp_path / ".lab").exists()


def test_a_connector_may_name_the_labs_variables_and_those_that_are_set(tmp_path, monkeypatch):
    (tmp_path / "job.py").touch()
    (tmp_path / "lab.yaml").write_text(LAB.replace("Sink", "${env:SINK_CLASS}"))
    monkeypatch.delenv("AWS_ENDPOINT_URL", raising=False)
    with pytest.raises(InputError, match=r"19\b.*SINK_CLASS is not set"):
        _check_inputs(load_lab(tmp_path / "lab.yaml"), ())
    monkeypatch.setenv("SINK_CLASS", "Sink")
    _check_inputs(load_lab(tmp_path / "lab.yaml"), ())


@pytest.mark.parametrize(
    "saved",
    [
        LAB.replace("\n", "\r\n").encode("utf-8-sig"),
        LAB.encode("utf-16"),
        f"---\n# Café\n{LAB}\n\n".replace("\n", "  \n").encode(),
        json.dumps(yaml.safe_load(LAB), indent=2).encode(),
    ],
    ids=["windows", "utf-16", "padded", "json"],
)
def test_a_lab_file_means_the_same_however_it_is_saved(tmp_path, saved):
    (tmp_path / "job.py").touch()
    (tmp_path / "lab.yaml").write_bytes(saved)
    (tmp_path / "clean.yaml").write_text(LAB)
    assert load_lab(tmp_path / "lab.yaml").file == load_lab(tmp_path / "clean.yaml").file
