"""The lab sets up the lineage transform, and reports the start of its run."""

import re
from collections.abc import Mapping
from typing import TYPE_CHECKING

from lab.components.connect import iceberg_sink
from lab.components.connect.pipeline import ConnectPipeline
from lab.components.connect.plugins import connectors_of
from lab.core.endpoints import JOURNAL_TOKEN_VARIABLE, Endpoints
from lab.core.engine import Context, RunRef

if TYPE_CHECKING:
    from lab.journal.client import JournalClient
    from lab.journal.documents import Document

_TRANSFORM = "io.lineagelab.connect.lineage.LineageTransform"
_INPUT_TRANSFORM = "io.lineagelab.connect.lineage.InputTransform"
_INPUT_ALIAS = "lab-input"
_DEBEZIUM = re.compile(r"io\.debezium\.connector\.(\w+)\.")
# OpenLineage's scheme and the default port, by Debezium's name for the database.
_DATABASES = {"postgresql": ("postgres", "5432"), "mysql": ("mysql", "3306"), "sqlserver": ("mssql", "1433")}


def only_reports(settings: Mapping[str, str]) -> bool:
    """Tell whether the connector has no transform that could drop a record or change its topic."""
    chain = settings.get("transforms", "").replace(",", " ").split()
    return all(settings.get(f"transforms.{each}.type") in (_TRANSFORM, _INPUT_TRANSFORM) for each in chain)


def _prefixes(settings: Mapping[str, object]) -> list[str]:
    return [key.removesuffix("type") for key, value in settings.items() if value == _TRANSFORM]


def _database_kind(settings: Mapping[str, object]) -> str | None:
    """Return Debezium's name for the database, if this is one of its source connectors."""
    found = _DEBEZIUM.match(str(settings["connector.class"]))
    return found[1] if found and found[1] != "jdbc" else None


def with_transform_settings(
    context: Context, run: RunRef, pipeline: ConnectPipeline, settings: dict[str, str]
) -> dict[str, str]:
    prefixes = _prefixes(settings)
    if not prefixes:
        return settings
    own = {
        "job.name": run.name,
        "job.namespace": context.endpoints.namespace,
        "run.id": run.id,
        "openlineage.transport.type": "http",
        "openlineage.transport.url": "${env:OPENLINEAGE_URL}",
        **_namespaces(context.endpoints, settings),
    }
    if context.endpoints.token:
        own["openlineage.transport.auth.type"] = "api_key"
        own["openlineage.transport.auth.apiKey"] = f"${{env:{JOURNAL_TOKEN_VARIABLE}}}"
    defaults: dict[str, str] = {}
    for prefix in prefixes:
        describes_table = pipeline.writes_lab_catalog and f"{prefix}output.namespace" not in settings
        table = iceberg_sink.table_settings(context, settings) if describes_table else {}
        defaults |= {f"{prefix}{key}": value for key, value in (own | table).items()}
    return defaults | settings | _input_transform(context, settings)


def _namespaces(endpoints: Endpoints, settings: Mapping[str, str]) -> dict[str, str]:
    kafka = f"kafka://{(endpoints.url('kafka') or '').split(',')[0]}"
    kind = _database_kind(settings)
    if kind is None:
        return {"input.namespace": kafka}
    if kind not in _DATABASES:
        return {"output.namespace": kafka}
    scheme, port = _DATABASES[kind]
    address = f"{settings.get('database.hostname')}:{settings.get('database.port', port)}"
    return {"input.namespace": f"{scheme}://{address}", "output.namespace": kafka}


def _input_transform(context: Context, settings: Mapping[str, str]) -> dict[str, str]:
    """Let the transform see records as they were read, if another changes them or they may be envelopes."""
    chain = settings.get("transforms", "").replace(",", " ").split()
    others = [each.config for each in connectors_of(context.lab).values()]
    is_first = bool(chain) and settings.get(f"transforms.{chain[0]}.type") in (_TRANSFORM, _INPUT_TRANSFORM)
    has_changes = not _database_kind(settings) and any(
        _database_kind(each) and _prefixes(each) for each in others
    )
    if not chain or (is_first and not has_changes):
        return {}
    return {
        "transforms": ",".join([_INPUT_ALIAS, *chain]),
        f"transforms.{_INPUT_ALIAS}.type": _INPUT_TRANSFORM,
    }


def announce(
    endpoints: Endpoints, run: RunRef, settings: Mapping[str, str], earlier: Mapping[str, str]
) -> None:
    """The transform knows only the records that pass it, so it cannot tell when a run starts or ends.

    `earlier` are the settings of the run that this one resumes.
    """
    from lab.journal.client import JournalClient
    from lab.journal.own_events import run_started
    from lab.lineage.model.graph import Name

    for prefix in _prefixes(settings)[:1]:
        journal = JournalClient(endpoints.journal)
        job = Name(settings[f"{prefix}job.namespace"], settings[f"{prefix}job.name"])
        event = run_started(job, run.id, integration="KAFKA_CONNECT")
        same_topics = earlier.get("topic.prefix") == settings.get("topic.prefix")
        if _database_kind(settings) and same_topics and (last_run := earlier.get(f"{prefix}run.id")):
            event |= _still_captured(journal, last_run, settings)
        journal.post(event)


def _still_captured(journal: "JournalClient", run_id: str, settings: Mapping[str, str]) -> "Document":
    """Return what a run has reported of the tables that the connector still captures, and of their topics.

    A new run replaces a job's edges, and would else have none for a table until that is next changed.
    """
    from lab.journal.documents import SIDES, column_sources, objects_at, run_id_of

    latest: dict[str, dict[str, Document]] = {side: {} for side in SIDES}
    for event in journal.portable_events():
        for side in SIDES if run_id_of(event) == run_id else ():
            for dataset in objects_at(event, side):
                latest[side][dataset["name"]] = {
                    key: dataset.get(key) for key in ("namespace", "name", "facets")
                }
    inputs = {name: each for name, each in latest["inputs"].items() if is_captured(name, settings)}
    outputs = [
        each
        for each in latest["outputs"].values()
        if {source["name"] for source in column_sources(each)} <= {*inputs}
    ]
    return {"inputs": list(inputs.values()), "outputs": outputs}


def is_captured(name: str, settings: Mapping[str, str]) -> bool:
    *_, schema, table = ["", *name.split(".")]

    def listed(key: str, text: str) -> bool:
        try:
            return any(re.fullmatch(each.strip(), text, re.I) for each in settings.get(key, "").split(","))
        except re.error:
            # It is a pattern that only Java can read.
            return False

    return all(
        (f"{kind}.include.list" not in settings or listed(f"{kind}.include.list", text))
        and not listed(f"{kind}.exclude.list", text)
        for kind, text in (("schema", schema), ("table", f"{schema}.{table}"))
    )
