"""The `connect` engine starts, watches and stops connectors."""

from typing import Any

from lab.components.connect.cluster import connector_name, for_cluster
from lab.components.connect.pipeline import ConnectPipeline
from lab.components.failures import own_error
from lab.components.kafka.consumers import ConsumerEngine
from lab.core.component import job_variables
from lab.core.endpoints import JOURNAL_TOKEN_VARIABLE, Endpoints
from lab.core.engine import Context, JobFailedError, JobStatus, RunRef, as_text
from lab.core.http import RefusedError, request
from lab.core.waiting import DeadlineError, NotYet, wait_for
from lab.definition.lab import ENVIRONMENT_REFERENCE, Lab

_LINEAGE_TRANSFORM = "io.lineagelab.connect.lineage.LineageTransform"
_TIMEOUT_S = 90
_STOP_PATIENCE_S = 10


class ConnectEngine(ConsumerEngine[ConnectPipeline]):
    name = "connect"
    models = (ConnectPipeline,)
    server = "connect"
    logs_in_server = True
    # The transform cannot tell a stop from a rebalance, so it never reports an end.
    emitter_patience_s = 0

    def group(self, context: Context, name: str) -> str:
        return f"connect-{connector_name(context.endpoints, name)}"

    def label(self, endpoints: Endpoints, run: RunRef) -> str:
        return connector_name(endpoints, run.name)

    def subscribed(self, pipeline: ConnectPipeline) -> list[str]:
        return str(pipeline.config.get("topics", "")).replace(",", " ").split()

    def preflight(self, lab: Lab, name: str, pipeline: ConnectPipeline) -> None:
        # An outside cluster's workers have variables of their own.
        if lab.names_outside("connect"):
            return
        # The worker would hand a connector the text ${env:NAME} itself, for a variable that is not set.
        provided = job_variables(lab.components)
        for key, value in pipeline.config.items():
            for reference in ENVIRONMENT_REFERENCE.finditer(as_text(value)):
                if reference[1] not in provided:
                    lab.require_variables(reference[0], ["pipelines", name, "config", key])

    def start(self, context: Context, run: RunRef, pipeline: ConnectPipeline) -> None:
        endpoints, name, settings = context.endpoints, run.name, _settings(context, run, pipeline)
        existed = _ask(endpoints, "GET", name, "/status") is not None
        if transforms := _lineage_transforms(pipeline):
            _announce(endpoints, settings, run, transforms[0])
        try:
            _ask(endpoints, "PUT", name, "/config", for_cluster(context.lab, endpoints, settings))
        except RefusedError as refusal:
            raise JobFailedError(name, refusal.cause, log=self.server) from None
        if existed:
            _ask(endpoints, "PUT", name, "/resume")

        def running() -> None:
            status = _ask(endpoints, "GET", name, "/status") or {}
            parts = [status["connector"], *status["tasks"]] if status else []
            if failed := next((part for part in parts if part["state"] == "FAILED"), None):
                raise JobFailedError(name, own_error(failed.get("trace", "")), log=self.server)
            if len(parts) < 2 or any(part["state"] != "RUNNING" for part in parts):
                raise NotYet(f"its states are {[part['state'] for part in parts]}")

        wait_for(f"the tasks of {name} to run", running, timeout_s=_TIMEOUT_S)

    def status(self, endpoints: Endpoints, run: RunRef) -> JobStatus:
        status = _ask(endpoints, "GET", run.name, "/status")
        if status is None:
            return JobStatus("UNKNOWN")
        for part in (status["connector"], *status["tasks"]):
            if part["state"] == "FAILED":
                return JobStatus("FAILED", own_error(part.get("trace", "")))
        return JobStatus("ABORTED" if status["connector"]["state"] in ("STOPPED", "PAUSED") else "RUNNING")

    def stop(self, endpoints: Endpoints, run: RunRef) -> None:
        def status() -> Any:
            """Return the connector's status, or None if it has stopped or is not there."""
            found = _ask(endpoints, "GET", run.name, "/status")
            return found if found and (found["connector"]["state"] != "STOPPED" or found["tasks"]) else None

        def idle() -> None:
            if (found := status()) and any(task["state"] == "RUNNING" for task in found["tasks"]):
                raise NotYet

        def stopped() -> None:
            if status():
                raise NotYet

        if not status():
            return
        _ask(endpoints, "PUT", run.name, "/stop")
        try:
            wait_for("its tasks to end", idle, timeout_s=_TIMEOUT_S, interval_s=0.05)
            wait_for("it to stop", stopped, timeout_s=_STOP_PATIENCE_S, interval_s=0.05)
        except DeadlineError:
            # A worker that has lost the connector's plugin never calls it stopped. Its offsets are kept.
            _ask(endpoints, "DELETE", run.name, "")

    def unload(self, endpoints: Endpoints, run: RunRef) -> None:
        self.stop(endpoints, run)
        # A sink's offsets are its consumer group's, but a source's can be deleted only through Connect.
        status = _ask(endpoints, "GET", run.name, "/status")
        if status and status["type"] == "source":
            _ask(endpoints, "DELETE", run.name, "/offsets")
        _ask(endpoints, "DELETE", run.name, "")


def _ask(endpoints: Endpoints, method: str, name: str, path: str, body: object = None) -> Any:
    url = f"{endpoints.url('connect')}/connectors/{connector_name(endpoints, name)}{path}"

    def attempt() -> Any:
        try:
            return request("Connect", method, url, body, access=endpoints.access("connect"))
        except RefusedError as refusal:
            if refusal.status == 409:
                raise NotYet("the worker is rebalancing") from None
            raise

    return wait_for("Connect", attempt, timeout_s=_TIMEOUT_S)


def _lineage_transforms(pipeline: ConnectPipeline) -> list[str]:
    return [key.removesuffix("type") for key, value in pipeline.config.items() if value == _LINEAGE_TRANSFORM]


def _settings(context: Context, run: RunRef, pipeline: ConnectPipeline) -> dict[str, str]:
    defaults = {"tasks.max": str(context.workers)}
    for prefix in _lineage_transforms(pipeline):
        defaults |= {
            f"{prefix}job.name": run.name,
            f"{prefix}job.namespace": context.endpoints.namespace,
            f"{prefix}run.id": run.id,
            f"{prefix}input.namespace": f"kafka://{(context.endpoints.url('kafka') or '').split(',')[0]}",
            f"{prefix}openlineage.transport.type": "http",
            f"{prefix}openlineage.transport.url": "${env:OPENLINEAGE_URL}",
        }
        if context.endpoints.token:
            defaults[f"{prefix}openlineage.transport.auth.type"] = "api_key"
            defaults[f"{prefix}openlineage.transport.auth.apiKey"] = f"${{env:{JOURNAL_TOKEN_VARIABLE}}}"
    return defaults | {key: as_text(value) for key, value in pipeline.config.items()}


def _announce(endpoints: Endpoints, settings: dict[str, str], run: RunRef, prefix: str) -> None:
    """The transform knows only the records that pass it, so it cannot tell when a run starts or ends."""
    from lab.journal.client import JournalClient
    from lab.journal.own_events import run_started
    from lab.lineage.model.graph import Name

    job = Name(settings[f"{prefix}job.namespace"], settings[f"{prefix}job.name"])
    JournalClient(endpoints.journal).post(run_started(job, run.id, integration="KAFKA_CONNECT"))


ENGINE = ConnectEngine()
