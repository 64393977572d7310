"""Iceberg's own sink writes to the lab's catalog, and commits through a control topic."""

import contextlib
import json
from collections.abc import Mapping, Sequence
from typing import Any
from urllib.parse import urlsplit

from lab.components.connect.server import client_variables
from lab.components.iceberg.store import tables
from lab.components.kafka.consumers import GroupBacklog
from lab.components.kafka.store import Offsets, topics
from lab.core.endpoints import Endpoints
from lab.core.engine import Context, RunRef

# Every control event begins with its own Avro schema, and only those that hand over files have this field.
_HANDS_OVER_FILES = b'"data_files"'


def defaults(endpoints: Endpoints, connector: str) -> dict[str, str]:
    catalog = {
        "type": "rest",
        "uri": "${env:ICEBERG_REST_URI}",
        "io-impl": "org.apache.iceberg.aws.s3.S3FileIO",
        "s3.endpoint": "${env:AWS_ENDPOINT_URL}",
        "s3.path-style-access": "true",
        "s3.access-key-id": "${env:AWS_ACCESS_KEY_ID}",
        "s3.secret-access-key": "${env:AWS_SECRET_ACCESS_KEY}",
        "client.region": "${env:AWS_REGION}",
    } | _references("CATALOG", endpoints.properties("iceberg"))
    kafka = {
        "bootstrap.servers": "${env:KAFKA_BOOTSTRAP_SERVERS}",
        # After a kill, the old task's membership and its open transaction hold up the new one for so long.
        "session.timeout.ms": "6000",
        "heartbeat.interval.ms": "1500",
        "transaction.timeout.ms": "15000",
    } | _references("KAFKA", endpoints.properties("kafka"))
    return {
        **{f"iceberg.catalog.{key}": value for key, value in catalog.items()},
        **{f"iceberg.kafka.{key}": value for key, value in kafka.items()},
        "iceberg.control.topic": f"control-iceberg-{connector}",
        # Its own defaults are 5 minutes and 30 s. A task that has had no records lets each commit time out.
        "iceberg.control.commit.interval-ms": "2000",
        "iceberg.control.commit.timeout-ms": "2000",
    }


def _references(server: str, properties: Mapping[str, str]) -> dict[str, str]:
    return {key: f"${{env:{name}}}" for key, name in client_variables(server, properties).items()}


def _control(settings: Mapping[str, str], group: str) -> tuple[str, str]:
    """Return the control topic, and the group in which the sink's coordinator reads it."""
    topic = settings.get("iceberg.control.topic", "control-iceberg")
    return topic, f"{settings.get('iceberg.connect.group-id', group)}-coord"


def prepare_control_topic(context: Context, settings: Mapping[str, str], group: str) -> None:
    """The topic is never deleted: tables remember offsets in it, and would skip a new one's files."""
    client, (topic, coordinator) = topics(context.datasets.clients), _control(settings, group)
    if topic not in client.names():
        client.create(topic, 1)
    # Without an offset it starts at the end, and loses the files of a run that died before its first commit.
    if not any(each == topic for each, _ in client.committed(coordinator)):
        client.commit(coordinator, client.bounds([topic])[1])


def table_settings(context: Context, settings: Mapping[str, str]) -> dict[str, str]:
    """Describe the sink's one table to the lineage transform, as Spark's listener would name it."""
    table, catalog = settings.get("iceberg.tables", "").strip(), "${env:ICEBERG_REST_URI}"
    if not table or "," in table:
        return {}
    client = tables(context.datasets.clients)
    if not client.exists(table):
        # It has no location before the sink creates it.
        return {"output.namespace": catalog, "output.name": table}
    location = urlsplit(client.location(table))
    described = {
        "output.namespace": f"{location.scheme}://{location.netloc}",
        "output.name": location.path.strip("/"),
        "output.symlink.namespace": catalog,
        "output.symlink.name": table,
    }
    if settings.get("iceberg.tables.evolve-schema-enabled", "").lower() != "true":
        described["output.schema"] = json.dumps(_fields(client.schema(table)))
    return described


def _fields(kind: Mapping[str, Any]) -> list[dict[str, Any]]:
    """Turn a nested type, in Iceberg's JSON, into the fields of OpenLineage's schema facet."""
    members = {each["name"]: each["type"] for each in kind.get("fields", ())}
    members |= {
        name: kind[name.lstrip("_")] for name in ("_element", "key", "value") if name.lstrip("_") in kind
    }
    return [
        {"name": name, "type": each.replace(" ", "")}
        if isinstance(each, str)
        else {"name": name, "type": each["type"].replace("list", "array"), "fields": _fields(each)}
        for name, each in members.items()
    ]


class CommitBacklog(GroupBacklog):
    """The tasks commit their offsets when they hand over files, and the coordinator commits those later."""

    def __init__(
        self, context: Context, run: RunRef, group: str, names: Sequence[str], settings: Mapping[str, str]
    ) -> None:
        super().__init__(context, run, group, names)
        self._topic, self._coordinator = _control(settings, group)
        self._last_files: Offsets | None = None

    def remaining(self) -> str | None:
        if self._last_files is None:
            if unread := super().remaining():
                return unread
            self._last_files = self._files_handed_over()
        committed = self._topics.committed(self._coordinator)
        waiting = any(committed.get(each, 0) <= offset for each, offset in self._last_files.items())
        return "its files have not been committed to the table" if waiting else None

    def _files_handed_over(self) -> Offsets:
        """Find the last such event that the coordinator has not dealt with. Open transactions are awaited."""
        first, end = self._topics.bounds([self._topic], uncommitted=True)
        committed = self._topics.committed(self._coordinator)
        start = {each: max(offset, committed.get(each, 0)) for each, offset in first.items()}
        with contextlib.closing(self._topics.between(start, end)) as events:
            return {
                (self._topic, each.partition): each.offset
                for each in events
                if _HANDS_OVER_FILES in (each.value or b"")
            }
