"""The `connect` engine starts, watches and stops connectors."""

import functools
from typing import Any

from lab.components.connect import debezium, iceberg_sink, lineage, missed_tables
from lab.components.connect.cluster import connector_name, for_cluster
from lab.components.connect.pipeline import ICEBERG_SINK, ConnectPipeline
from lab.components.connect.settings import settings_of
from lab.components.failures import own_error
from lab.components.kafka.consumers import ConsumerEngine
from lab.core.component import job_variables
from lab.core.endpoints import Endpoints
from lab.core.engine import Backlog, Context, InputVersion, JobFailedError, JobStatus, RunRef
from lab.core.http import RefusedError, request
from lab.core.waiting import DeadlineError, NotYet, wait_for
from lab.definition.lab import ENVIRONMENT_REFERENCE, Lab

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
        for key, value in pipeline.texts.items():
            for reference in ENVIRONMENT_REFERENCE.finditer(value):
                if reference[1] not in provided:
                    lab.require_variables(reference[0], ["pipelines", name, "config", key])

    def start(self, context: Context, run: RunRef, pipeline: ConnectPipeline) -> None:
        endpoints, name = context.endpoints, run.name
        settings = lineage.with_transform_settings(
            context, run, pipeline, settings_of(context, run, pipeline)
        )
        earlier = _ask(endpoints, "GET", name, "/config")
        slot = (
            settings["slot.name"] if pipeline.captures_changes and not debezium.blind_spot(settings) else None
        )
        lacks_slot = slot is not None and not debezium.has_slot(endpoints, slot)
        lineage.announce(endpoints, run, settings, {} if lacks_slot else earlier or {})
        if pipeline.writes_lab_catalog:
            iceberg_sink.prepare_control_topic(context, settings, self.group(context, name))
        try:
            config = for_cluster(context.lab, endpoints, settings)
            if lacks_slot:
                self._load_without_offsets(context, run, config, exists=earlier is not None)
            else:
                _ask(endpoints, "PUT", name, "/config", config)
        except RefusedError as refusal:
            raise JobFailedError(name, refusal.cause, log=self.server) from None
        if lacks_slot or earlier is not None:
            _ask(endpoints, "PUT", name, "/resume")

        def running() -> None:
            status = _ask(endpoints, "GET", name, "/status") or {}
            parts = [status["connector"], *status["tasks"]] if status else []
            if failed := next((part for part in parts if part["state"] == "FAILED"), None):
                raise JobFailedError(name, own_error(failed.get("trace", "")), log=self.server)
            if len(parts) < 2 or any(part["state"] != "RUNNING" for part in parts):
                raise NotYet(f"its states are {[part['state'] for part in parts]}")
            if slot and not debezium.has_slot(endpoints, slot):
                raise NotYet(f"its replication slot, {slot}, is not there")

        wait_for(f"the tasks of {name} to run", running, timeout_s=_TIMEOUT_S)

    def _load_without_offsets(
        self, context: Context, run: RunRef, config: dict[str, str], *, exists: bool
    ) -> None:
        """Leave the connector stopped. With an old offset and a new slot it would skip what lies between."""
        endpoints = context.endpoints
        if exists:
            self.stop(endpoints, run)
            _ask(endpoints, "DELETE", run.name, "")
        created = {"name": self.label(endpoints, run), "config": config, "initial_state": "STOPPED"}
        _ask(endpoints, "POST", None, "", created)
        if debezium.committed_offset(functools.partial(_ask, endpoints, "GET", run.name), config):
            context.progress.warn(f"{run.name} has no replication slot any more, so it takes a new snapshot.")
            _ask(endpoints, "DELETE", run.name, "/offsets")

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

    def release(self, endpoints: Endpoints, run: RunRef) -> None:
        if endpoints.url("database"):
            debezium.drop_slot(endpoints, self.label(endpoints, run))

    def release_by_hand(self, own: Endpoints, run: RunRef) -> str | None:
        if own.url("database"):
            return None
        name = debezium.slot_of(self.label(own, run))
        return (
            "If it captured an outside database, its slot keeps the log there from being recycled. "
            f"Run there: SELECT pg_drop_replication_slot('{name}'); DROP PUBLICATION IF EXISTS {name};"
        )

    def blind_spot(self, context: Context, run: RunRef, pipeline: ConnectPipeline) -> str | None:
        if pipeline.captures_changes:
            return debezium.blind_spot(settings_of(context, run, pipeline))
        if pipeline.is_sink:
            return None
        return "it is a source connector, and its input has no end that the lab knows"

    def missed_input(self, context: Context, run: RunRef, pipeline: ConnectPipeline) -> str | None:
        if not pipeline.captures_changes or self.blind_spot(context, run, pipeline):
            return None
        return missed_tables.first_missed(context, pipeline.reads, settings_of(context, run, pipeline))

    def input_version(self, context: Context, run: RunRef, pipeline: ConnectPipeline) -> InputVersion:
        if not pipeline.captures_changes:
            return super().input_version(context, run, pipeline)
        ask = functools.partial(_ask, context.endpoints, "GET", run.name)
        return InputVersion(committed=debezium.position_of(debezium.committed_offset(ask, pipeline.texts)))

    def inputs(self, context: Context, run: RunRef, pipeline: ConnectPipeline) -> list[str]:
        if pipeline.captures_changes:
            # No topic has a space in its name.
            return [f"the log of {run.name}"]
        return super().inputs(context, run, pipeline)

    def backlog(self, context: Context, run: RunRef, pipeline: ConnectPipeline) -> Backlog:
        settings = settings_of(context, run, pipeline)
        if pipeline.captures_changes:
            ask = functools.partial(_ask, context.endpoints, "GET", run.name)
            return Backlog() if debezium.blind_spot(settings) else debezium.LogBacklog(context, settings, ask)
        if settings["connector.class"] == ICEBERG_SINK and (names := self.inputs(context, run, pipeline)):
            return iceberg_sink.CommitBacklog(context, run, self.group(context, run.name), names, settings)
        return super().backlog(context, run, pipeline) if pipeline.is_sink else Backlog()


def _ask(endpoints: Endpoints, method: str, name: str | None, path: str, body: object = None) -> Any:
    """Ask about a pipeline's connector or, with no name, about the list of connectors."""
    url = f"{endpoints.url('connect')}/connectors" + (
        f"/{connector_name(endpoints, name)}{path}" if name else ""
    )

    def attempt() -> Any:
        try:
            return request("Connect", method, url, body, access=endpoints.access("connect"))
        except RefusedError as refusal:
            if refusal.status == 409:
                raise NotYet("the worker is rebalancing") from None
            raise

    return wait_for("Connect", attempt, timeout_s=_TIMEOUT_S)


ENGINE = ConnectEngine()
