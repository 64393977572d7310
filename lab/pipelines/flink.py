"""The `pyflink` and `flink-jar` engines."""

import json
import re
from pathlib import Path
from typing import Any
from urllib.parse import quote

from lab.components.flink import server as flink
from lab.core.endpoints import Endpoints
from lab.core.server import Client, Launch, Site
from lab.core.waiting import NotYet, wait_for
from lab.definition.lab_file import FlinkPipeline, PyFlinkPipeline, as_text
from lab.lineage.model.graph import RunState
from lab.pipelines.context import Context, Run, Standing
from lab.pipelines.failures import own_error
from lab.pipelines.rest import RefusedError, request
from lab.pipelines.sources import local_imports
from lab.runtimes.stack import jars_artifact

_FINAL_STATES: dict[str, RunState] = {"FINISHED": "COMPLETED", "FAILED": "FAILED", "CANCELED": "ABORTED"}
_OFFSET_METRIC = re.compile(r"\.KafkaSourceReader\.topic\.(.+)\.partition\.(\d+)\.currentOffset$")
# Flink refuses a request line of more than 4,096 bytes.
_METRICS_PER_REQUEST = 8


def _ask(endpoints: Endpoints, method: str, path: str, body: object = None) -> Any:
    try:
        return request("Flink", method, f"{endpoints.flink}{path}", body)
    except RefusedError as refusal:
        # Some of its routes answer 500 in place of 404.
        if "FlinkJobNotFoundException" in refusal.cause:
            return None
        raise


def consumer_group(name: str) -> str:
    return name


def submit(context: Context, name: str, pipeline: FlinkPipeline, run: Run) -> int:
    """Return the client's exit code, once the cluster has the job."""
    lab = context.lab
    file = lab.folder / pipeline.file
    jars = [jars_artifact(name)] if pipeline.jars else []
    jar_names = sorted(path.name for each in jars for path in context.runtime.cache.path(each).rglob("*.jar"))
    # A restored job goes on counting, so the highest number is the newest, whichever job wrote it.
    found = context.runtime.find_files(flink.CHECKPOINTS, f"{name}/*/chk-*/_metadata")
    checkpoints = [path.removesuffix("/_metadata") for path in found] if pipeline.streaming else []
    newest = max(checkpoints, key=lambda folder: int(folder.rpartition("-")[2]), default=None)

    def launch(site: Site) -> Launch:
        # With the id chosen here, a job is found again even if this command dies while submitting it.
        settings = {"pipeline.name": name, "$internal.pipeline.job-id": run.id}
        if pipeline.streaming:
            settings |= {
                "execution.checkpointing.interval": "1s",
                "execution.checkpointing.dir": f"file:{site.volume(flink.CHECKPOINTS)}/{name}",
                "execution.checkpointing.externalized-checkpoint-retention": "RETAIN_ON_CANCELLATION",
            }
        else:
            settings["restart-strategy.type"] = "none"
        settings |= {key: as_text(value) for key, value in pipeline.config.items()}
        arguments = [
            "run",
            "--detached",
            *(f"-D{key}={value or json.dumps([])}" for key, value in settings.items()),
        ]
        arguments += ["--fromSavepoint", f"file:{newest}"] if newest else []
        for jar in jar_names:
            arguments += ["--classpath", Path(site.jars(jars[0]), jar).as_uri()]
        if isinstance(pipeline, PyFlinkPipeline):
            modules = ",".join(map(str, local_imports(lab, file)))
            arguments += [*(["--pyFiles", modules] if modules else []), "--python", str(file)]
            # Flink parses a Python job's arguments twice, and each time would take `-p` for its own.
            arguments += ["--", "--"]
        else:
            arguments += [*(["--class", pipeline.main_class] if pipeline.main_class else []), str(file)]
        arguments += map(as_text, pipeline.args)
        return flink.launch_client(site, arguments, folder=lab.folder, host_paths=(lab.folder, file.parent))

    return context.runtime.run_client(Client(name, launch, (*flink.ARTIFACTS, *jars)), context.log(name))


def standing(endpoints: Endpoints, name: str, run: Run) -> Standing:
    status = _ask(endpoints, "GET", f"/jobs/{run.id}/status")
    if status is None:
        return Standing("UNKNOWN")
    state = _FINAL_STATES.get(status["status"], "RUNNING")
    if state == "FAILED":
        # The history below is cached for some seconds, and may lack a failure that has just happened.
        result = _ask(endpoints, "GET", f"/jobs/{run.id}/execution-result") or {}
        if cause := result.get("job-execution-result", {}).get("failure-cause"):
            return Standing(state, own_error(cause["stack-trace"]))
    history = _ask(endpoints, "GET", f"/jobs/{run.id}/exceptions") or {}
    failures = history.get("exceptionHistory", {}).get("entries", [])
    error = own_error(failures[0]["stacktrace"]) if failures else None
    return Standing(state, error, tuple(each["timestamp"] for each in failures))


def stop(endpoints: Endpoints, name: str, run: Run) -> None:
    """Cancel the job. Its last checkpoint is kept, and the next run resumes from it."""

    def ended() -> None:
        if standing(endpoints, name, run).state == "RUNNING":
            raise NotYet("it is still cancelling")

    try:
        _ask(endpoints, "PATCH", f"/jobs/{run.id}?mode=cancel")
    except RefusedError as refusal:
        # It has ended by itself meanwhile.
        if refusal.status != 409:
            raise
    wait_for(f"Flink to cancel {name}", ended, timeout_s=60, interval_s=0.05)


def checkpoint_numbers(endpoints: Endpoints, run: Run) -> tuple[int, int]:
    """The numbers of the job's newest checkpoint, and of its newest complete one."""
    statistics = _ask(endpoints, "GET", f"/jobs/{run.id}/checkpoints") or {}
    completed = (statistics.get("latest") or {}).get("completed") or {}
    return max((each["id"] for each in statistics.get("history", [])), default=0), completed.get("id", 0)


def read_offsets(endpoints: Endpoints, run: Run) -> dict[tuple[str, int], int]:
    """The offset after the last record that the job's sources have passed on, by topic and partition.

    A topic is spelled as in Flink's metrics, with `_` for `.`. The answer may be a moment old.
    """
    offsets: dict[tuple[str, int], int] = {}
    plan = _ask(endpoints, "GET", f"/jobs/{run.id}/plan") or {"plan": {}}
    for vertex in (each["id"] for each in plan["plan"].get("nodes", ()) if not each.get("inputs")):
        path = f"/jobs/{run.id}/vertices/{vertex}/metrics"
        names = [
            each["id"] for each in _ask(endpoints, "GET", path) or () if _OFFSET_METRIC.search(each["id"])
        ]
        for start in range(0, len(names), _METRICS_PER_REQUEST):
            wanted = ",".join(quote(name, safe="") for name in names[start : start + _METRICS_PER_REQUEST])
            for metric in _ask(endpoints, "GET", f"{path}?get={wanted}") or ():
                if found := _OFFSET_METRIC.search(metric["id"]):
                    partition, offset = (found[1], int(found[2])), int(metric["value"]) + 1
                    # Two sources may read one topic.
                    offsets[partition] = min(offset, offsets.get(partition, offset))
    return offsets
