"""The demo's five drills are run by the workshop's test, in tests/docs."""

import io

import pytest

from lab.core.errors import InputError
from lab.core.waiting import NotYet, wait_for
from lab.experiments.drill_rules import check_drill
from lab.lifecycle.session import load_lab
from lab.resources import JOBS
from tests.experiments.commands import await_line, running

SMALL_LAB = """
version: 1
datasets: {}
pipelines:
  load: {engine: command, run: [python, load.py]}
  report: {engine: command, run: [python, report.py], after: [load]}
drills:
  crash: {about: It crashes., replace: {load: crash.py}, fails: [load], look: {"lab diff {before}": nothing}}
  hang: {replace: {load: hang.py}}
  harmless: {replace: {load: report.py}, fails: [load]}
"""


@pytest.fixture
def small(empty, tmp_path):
    """A lab with no server but the journal. Each job notes in the file `ran` that it has."""
    (tmp_path / "lab.yaml").write_text(SMALL_LAB)
    endings = {"load": "", "report": "", "crash": "1 / 0", "hang": "import signal; signal.pause()"}
    for name, ending in endings.items():
        (tmp_path / f"{name}.py").write_text(f"print('{name}', file=open('ran', 'a'), flush=True)\n{ending}")
    empty.cli("up", "--file", tmp_path / "lab.yaml", "--lineage", "journal", "--runtime", "native")
    (tmp_path / "ran").write_text("")
    return empty


def test_a_drill_breaks_the_lab_until_it_is_undone(small, tmp_path):
    assert "before-drill.json'" in small.cli("drill", "crash").stdout
    assert not small.verify().ok
    assert "crash is under way" in small.cli("drill", "hang", exit_code=2).stderr

    small.cli("drill", "--undo")
    assert (tmp_path / "ran").read_text().split() == ["crash", "load", "report"]
    assert "No drill" in small.cli("drill", "--undo").stderr
    assert "meant to fail" in small.cli("drill", "harmless", exit_code=1).stderr


def test_a_drill_that_was_killed_is_undone(small, tmp_path):
    def hanging():
        if "hang" not in (tmp_path / "ran").read_text():
            raise NotYet

    with running(small.home, "drill", "hang"):
        wait_for("the drill's job", hanging, timeout_s=60)
    assert not small.verify().ok
    small.cli("drill", "hang", "--undo")
    assert (tmp_path / "ran").read_text().split() == ["hang", "load", "report"]


def test_drills_are_listed_without_a_lab_and_need_one_to_run(empty, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    listed = [line.split()[0] for line in empty.cli("drill").stdout.splitlines()]
    assert listed == ["split-node", "schema-change", "pii-leak", "stalled-job", "failed-batch"]
    assert "pii-leak" in empty.cli("drill", "pii_leak", exit_code=2).stderr
    assert "lab up" in empty.cli("drill", "pii-leak", exit_code=3).stderr
    assert not empty.home.exists()


def test_the_demos_drills_have_no_mistakes():
    demo = load_lab(JOBS / "lab.yaml")
    for name, drill in demo.file.drills.items():
        check_drill(demo, name)
        assert drill.about and drill.look


@pytest.mark.parametrize(
    ("drill", "cause"),
    [
        ("{stop: [load]}", "no streaming pipeline named 'load'"),
        ("{restart: [lode]}", "no streaming pipeline named 'lode'"),
        ("{fails: [lode]}", "no batch pipeline named 'lode'"),
        ("{produce: []}", "names no `producer`"),
        ("{rebuild: {orders: {}}}", "no table with `columns` named 'orders'"),
        ("{rebuild: {lake: {note: text}}}", "'text' is no column type"),
        ("{rebuild: {lake: {}}}", "no pipeline would fill"),
    ],
)
def test_a_drills_mistake_is_named_with_its_line(tmp_path, drill, cause):
    (tmp_path / "lab.yaml").write_text(
        "version: 1\n"
        "datasets: {orders: {topic: orders}, lake: {table: shop.orders, columns: {id: string}}}\n"
        "pipelines: {load: {engine: command, run: [load]}}\n"
        f"drills: {{wrong: {drill}}}\n"
    )
    with pytest.raises(InputError, match=rf"\b4\b.*{cause}"):
        check_drill(load_lab(tmp_path / "lab.yaml"), "wrong")


def emails_in_the_warehouse(lab):
    """The files that hold one, whether or not a table still lists them."""
    import boto3
    from pyarrow import parquet

    variables = lab.env()
    s3 = boto3.client(
        "s3",
        endpoint_url=variables["AWS_ENDPOINT_URL"],
        region_name=variables["AWS_REGION"],
        aws_access_key_id=variables["AWS_ACCESS_KEY_ID"],
        aws_secret_access_key=variables["AWS_SECRET_ACCESS_KEY"],
    )
    pages = s3.get_paginator("list_objects_v2").paginate(Bucket="warehouse")
    keys = [each["Key"] for page in pages for each in page["Contents"] if each["Key"].endswith(".parquet")]
    assert keys

    def rows(key):
        content = s3.get_object(Bucket="warehouse", Key=key)["Body"].read()
        return parquet.ParquetFile(io.BytesIO(content)).read().to_pylist()

    return [key for key in keys if "@" in str(rows(key))]


@pytest.mark.disruptive
@pytest.mark.extended
def test_a_leak_that_was_killed_midway_leaves_no_email_and_loses_no_order(lab):
    orders = sorted(row["order_id"] for row in lab.data.rows("lake"))
    try:
        with running(lab.home, "drill", "pii-leak") as drill:
            await_line(drill, "Running supplier-summary")
        assert emails_in_the_warehouse(lab)
    finally:
        lab.cli("drill", "--undo")
    assert emails_in_the_warehouse(lab) == []
    assert sorted(row["order_id"] for row in lab.data.rows("lake")) == orders
