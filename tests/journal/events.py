"""Small events, and the repairs applied to them without a server."""

import json
import uuid
from datetime import UTC, datetime, timedelta

from lab.components import BACKEND
from lab.journal.memory import Memory
from lab.journal.repairs import repair
from lab.journal.store import Received

KAFKA = "kafka://kafka:9092"
STREAMING = {"jobType": {"processingType": "STREAMING", "integration": "FLINK", "jobType": "JOB"}}


def run_id(label):
    return str(uuid.uuid5(uuid.NAMESPACE_URL, label))


def at(second):
    return (datetime(2025, 1, 1, tzinfo=UTC) + timedelta(seconds=second)).isoformat()


def dataset(name, fields=None, columns=None, namespace=KAFKA, **facets):
    """`columns` maps each column to its sources, written `dataset.field`."""
    if fields is not None:
        facets["schema"] = {"fields": [{"name": field, "type": kind} for field, kind in fields.items()]}
    if columns is not None:
        lineage = {
            column: {"inputFields": [_source(namespace, source) for source in sources]}
            for column, sources in columns.items()
        }
        facets["columnLineage"] = {"fields": lineage}
    return {"namespace": namespace, "name": name, "facets": facets}


def _source(namespace, source):
    name, field = source.rsplit(".", 1)
    direct = {"type": "DIRECT", "subtype": "IDENTITY", "masking": False}
    return {"namespace": namespace, "name": name, "field": field, "transformations": [direct]}


def event(kind, job, run, second=0, inputs=(), outputs=(), *, streaming=False, flink=None, parent=None):
    run_facets = {}
    if flink:
        run_facets["flink_job"] = {"jobId": flink}
    if parent:
        run_facets["parent"] = {
            "run": {"runId": run_id(parent[1])},
            "job": {"namespace": "lab", "name": parent[0]},
        }
    return {
        "eventType": kind,
        "eventTime": at(second),
        "producer": "https://example.com/tests",
        "run": {"runId": run_id(run), "facets": run_facets},
        "job": {"namespace": "lab", "name": job, "facets": STREAMING if streaming else {}},
        "inputs": list(inputs),
        "outputs": list(outputs),
    }


def job_event(job, second=0, inputs=(), outputs=()):
    return {
        key: value
        for key, value in event("", job, "", second, inputs, outputs).items()
        if key not in ("run", "eventType")
    }


def outcomes(events, addresses=None):
    memory, results = Memory(), []
    for sequence, each in enumerate(events, 1):
        results.append(
            repair(Received(sequence, json.dumps(each).encode(), addresses or {}), memory, BACKEND)
        )
        memory.update(results[-1].learned)
    return results


def repaired(events, addresses=None):
    return [outcome.event for outcome in outcomes(events, addresses) if outcome.event]


def names(datasets):
    return [each["name"] for each in datasets]
