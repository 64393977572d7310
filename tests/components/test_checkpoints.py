from collections import defaultdict
from pathlib import Path

from lab.components.flink import api
from lab.core.engine import Context, RunRef
from lab.lifecycle.session import load_lab
from lab.runtimes.compose.project import Project
from lab.runtimes.native.runtime import NativeRuntime
from tests.components.test_declarations import stack_for


def test_a_stream_starts_from_its_newest_checkpoint_and_keeps_only_one_more(tmp_path, monkeypatch):
    (tmp_path / "job.py").touch()
    stack = stack_for(
        tmp_path, {"pipelines": {"job": {"engine": "pyflink", "file": "job.py", "streaming": True}}}
    )
    kept = [
        "job/a/chk-100/_metadata",
        "job/b/chk-99/_metadata",
        "job/c/shared/state",
        "other/e/chk-1/_metadata",
    ]
    for name in [*kept, "job/c/chk-9/_metadata", "job/d/chk-3/_metadata"]:
        (file := tmp_path / "checkpoints" / name).parent.mkdir(parents=True)
        file.touch()
    site = Project("lab-test", tmp_path, stack, defaultdict(lambda: 20000), None).site()
    runtime, lab, clients = NativeRuntime(tmp_path, tmp_path, stack, {}), load_lab(tmp_path / "lab.yaml"), []
    monkeypatch.setattr(runtime, "run_client", lambda client, log: clients.append(client) or 0)
    monkeypatch.setattr(api, "request", lambda server, method, url, body, access: {"status": "RUNNING"})
    context = Context(lab, tmp_path, runtime, site.endpoints, {}, 1, None)

    lab.engine_of("job").start(context, RunRef("job", "1"), lab.file.pipelines["job"])

    folder = Path(tmp_path, "checkpoints")
    assert f"file:{folder}/job/a/chk-100" in clients[0].launch(site).command
    assert sorted(str(each.relative_to(folder)) for each in folder.rglob("*") if each.is_file()) == kept
