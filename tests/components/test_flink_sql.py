"""What the `flink-sql` engine refuses at once, and what it hands to Flink's client."""

import json
from collections import defaultdict
from types import SimpleNamespace

import pytest

from lab.components.flink.engine import ENGINE, _submit
from lab.core.engine import RunRef
from lab.core.errors import InputError
from lab.lifecycle.session import load_lab
from lab.runtimes.compose.project import Project
from tests.components.test_declarations import stack_for

INSERT = "INSERT INTO t VALUES ('é', '${env:SALT}');\n"
AVRO = {"changes": {"topic": "changes", "format": "avro"}}


def document(datasets=None, **keys):
    pipeline = {"engine": "flink-sql", "file": "job.sql", **keys}
    return {"version": 1, "datasets": datasets or {}, "pipelines": {"job": pipeline}}


def lab_of(tmp_path, content, **keys):
    (tmp_path / "job.sql").write_bytes(content.encode() if isinstance(content, str) else content)
    (tmp_path / "lab.yaml").write_text(json.dumps(document(**keys)))
    return load_lab(tmp_path / "lab.yaml")


def submitted(tmp_path, content, **keys):
    lab, stack = lab_of(tmp_path, content, **keys), stack_for(tmp_path, document(**keys))
    (tmp_path / "flink-avro").mkdir(exist_ok=True)
    (tmp_path / "flink-avro" / "avro.jar").touch()
    runtime = SimpleNamespace(
        cache=SimpleNamespace(path=tmp_path.joinpath),
        find_files=lambda *_: ["/checkpoints/job/1/chk-7/_metadata"],
        run_client=lambda client, log: client,
    )
    site = Project("lab-test", tmp_path, stack, defaultdict(int), None).site("/data")
    context = SimpleNamespace(lab=lab, runtime=runtime, endpoints=site.endpoints, log=str, repeats=False)
    client = _submit(context, RunRef("job", "0" * 32), lab.file.pipelines["job"])
    assert set(client.artifacts) <= stack.artifacts
    return client, client.launch(site)


@pytest.fixture(autouse=True)
def _variables(monkeypatch):
    monkeypatch.setenv("SALT", "hunter2")
    monkeypatch.delenv("SCHEMA_REGISTRY_URL", raising=False)


@pytest.mark.parametrize(
    ("content", "keys", "message"),
    [
        ("\nSELECT 1", {}, r"job.sql, line 2: `SELECT 1` neither"),
        ("USE `${env:NOT_SET_HERE}`;" + INSERT, {}, "line 1: the variable NOT_SET_HERE is not set"),
        ("USE `${env:SCHEMA_REGISTRY_URL}`;" + INSERT, {}, "Declare a topic with `format: avro`"),
        ("SET 'state.checkpoints.dir' = 's3://theirs';" + INSERT, {}, "the lab sets state.checkpoints.dir"),
        ("SET 'execution.runtime-mode' = 'BATCH';" + INSERT, {"streaming": True}, "makes a batch"),
        (INSERT, {"args": ["a"]}, "takes no arguments"),
        (b"\n\x81\x8d" + INSERT.encode(), {}, "line 2: the text is not valid UTF-8"),
        (b" " * 2**20 + b";", {}, "larger than the limit of 1 MiB"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_mistakes_are_found_before_a_server_starts(tmp_path, content, keys, message):
    def check():
        lab = lab_of(tmp_path, content, **keys)
        ENGINE.preflight(lab, "job", lab.file.pipelines["job"])

    with pytest.raises(InputError, match=message):
        check()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_flink_gets_one_text_however_the_file_was_saved(tmp_path, encoding, newline):
    text = f"-- A comment\n{INSERT}"
    _, launch = submitted(tmp_path, text.replace("\n", newline).encode(encoding))
    assert launch.files["job.sql"] == text


def test_a_variables_value_is_only_in_the_environment(tmp_path):
    client, launch = submitted(tmp_path, INSERT)
    assert (launch.environment["SALT"], client.secrets) == ("hunter2", ("SALT",))
    assert "hunter2" not in str([launch.command, launch.files])


def test_a_stream_resumes_and_only_a_lab_with_a_registry_has_the_avro_formats(tmp_path):
    stream = " ".join(submitted(tmp_path, INSERT, streaming=True, datasets=AVRO)[1].command)
    batch = " ".join(submitted(tmp_path, INSERT)[1].command)
    for word in ("--fromSavepoint file:/checkpoints/job/1/chk-7", "avro.jar", "runtime-mode=streaming"):
        assert word in stream
        assert word not in batch
