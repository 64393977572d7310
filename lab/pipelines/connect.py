"""The `connect` engine."""

from typing import Any

from lab.core.component import job_variables
from lab.core.endpoints import Endpoints
from lab.core.waiting import NotYet, wait_for
from lab.definition.lab import ENVIRONMENT_REFERENCE, Lab
from lab.definition.lab_file import ConnectPipeline, as_text
from lab.pipelines.context import Context, Run, Standing
from lab.pipelines.failures import JobFailedError, own_error
from lab.pipelines.rest import RefusedError, request

_LINEAGE_TRANSFORM = "io.lineagelab.connect.lineage.LineageTransform"
_TIMEOUT_S = 90


def _ask(endpoints: Endpoints, method: str, name: str, path: str, body: object = None) -> Any:
    def attempt() -> Any:
        try:
            return request("Connect", method, f"{endpoints.connect}/connectors/{name}{path}", body)
        except RefusedError as refusal:
            if refusal.status == 409:
                raise NotYet("the worker is rebalancing") from None
            raise

    return wait_for("Connect", attempt, timeout_s=_TIMEOUT_S)


def consumer_group(name: str) -> str:
    return f"connect-{name}"


def require_variables(lab: Lab) -> None:
    """The worker would hand a connector the text ${env:NAME} itself, for a variable that is not set."""
    provided = job_variables(lab.components)
    for name, pipeline in lab.file.pipelines.items():
        for key, value in pipeline.config.items() if isinstance(pipeline, ConnectPipeline) else ():
            for reference in ENVIRONMENT_REFERENCE.finditer(as_text(value)):
                if reference[1] not in provided:
                    lab.require_variables(reference[0], ["pipelines", name, "config", key])


def _lineage_transforms(pipeline: ConnectPipeline) -> list[str]:
    return [key.removesuffix("type") for key, value in pipeline.config.items() if value == _LINEAGE_TRANSFORM]


def _settings(context: Context, name: str, pipeline: ConnectPipeline, run: Run) -> dict[str, str]:
    defaults = {"tasks.max": str(context.workers)}
    for prefix in _lineage_transforms(pipeline):
        defaults |= {
            f"{prefix}job.name": name,
            f"{prefix}job.namespace": context.endpoints.namespace,
            f"{prefix}run.id": run.id,
            f"{prefix}input.namespace": f"kafka://{(context.endpoints.kafka or '').split(',')[0]}",
            f"{prefix}openlineage.transport.type": "http",
            f"{prefix}openlineage.transport.url": "${env:OPENLINEAGE_URL}",
        }
    return defaults | {key: as_text(value) for key, value in pipeline.config.items()}


def start(context: Context, name: str, pipeline: ConnectPipeline, run: Run) -> None:
    endpoints, settings = context.endpoints, _settings(context, name, pipeline, run)
    existed = _ask(endpoints, "GET", name, "/status") is not None
    if _lineage_transforms(pipeline):
        _announce(endpoints, settings, run, _lineage_transforms(pipeline)[0])
    try:
        _ask(endpoints, "PUT", name, "/config", settings)
    except RefusedError as refusal:
        raise JobFailedError(name, refusal.cause, log="connect") from None
    if existed:
        _ask(endpoints, "PUT", name, "/resume")

    def running() -> None:
        status = _ask(endpoints, "GET", name, "/status") or {}
        parts = [status["connector"], *status["tasks"]] if status else []
        if failed := next((part for part in parts if part["state"] == "FAILED"), None):
            raise JobFailedError(name, own_error(failed.get("trace", "")), log="connect")
        if len(parts) < 2 or any(part["state"] != "RUNNING" for part in parts):
            raise NotYet(f"its states are {[part['state'] for part in parts]}")

    wait_for(f"the tasks of {name} to run", running, timeout_s=_TIMEOUT_S)


def _announce(endpoints: Endpoints, settings: dict[str, str], run: Run, prefix: str) -> None:
    """The transform knows only the records that pass it, so it cannot tell when a run starts or ends."""
    from lab.journal.client import JournalClient
    from lab.journal.own_events import run_started
    from lab.lineage.model.graph import Name

    job = Name(settings[f"{prefix}job.namespace"], settings[f"{prefix}job.name"])
    JournalClient(endpoints.journal).post(run_started(job, run.id, integration="KAFKA_CONNECT"))


def standing(endpoints: Endpoints, name: str, run: Run) -> Standing:
    status = _ask(endpoints, "GET", name, "/status")
    if status is None:
        return Standing("UNKNOWN")
    for part in (status["connector"], *status["tasks"]):
        if part["state"] == "FAILED":
            return Standing("FAILED", own_error(part.get("trace", "")))
    return Standing("ABORTED" if status["connector"]["state"] in ("STOPPED", "PAUSED") else "RUNNING")


def stop(endpoints: Endpoints, name: str, run: Run) -> None:
    def stopped() -> None:
        status = _ask(endpoints, "GET", name, "/status")
        if status and (status["connector"]["state"] != "STOPPED" or status["tasks"]):
            raise NotYet("its tasks are still stopping")

    _ask(endpoints, "PUT", name, "/stop")
    wait_for(f"Connect to stop {name}", stopped, timeout_s=_TIMEOUT_S, interval_s=0.05)


def delete(endpoints: Endpoints, name: str) -> None:
    """Of a stopped connector. A sink's offsets go with its topics, but a source's are Connect's to forget."""
    status = _ask(endpoints, "GET", name, "/status")
    if status and status["type"] == "source":
        _ask(endpoints, "DELETE", name, "/offsets")
    _ask(endpoints, "DELETE", name, "")
