"""Fill in what Marquez insists on and emitters leave out."""

import re

from lab.journal.documents import (
    SIDES,
    Document,
    is_deleted,
    object_at,
    objects_at,
    run_id_of,
    schema_fields,
    text_at,
    time_of,
    type_of,
)

PRODUCER = "urn:lineage-lab:journal"
_SPEC = "https://openlineage.io/spec/2-0-2/OpenLineage.json#/$defs/"
_FOREIGN_KEYS = {
    "RunEvent": ("dataset",),
    "JobEvent": ("dataset", "run", "eventType"),
    "DatasetEvent": ("job", "run", "eventType", *SIDES),
}
_READABLE_TIME = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d{1,9})?(Z|[+-]\d\d:\d\d)?")


def _node(node: Document, producer: str) -> Document:
    """Add the keys without which the answer is 422 or 500. The specification leaves most of them optional."""
    namespace = node.get("namespace")
    by_facet: dict[str, Document] = {
        "jobType": {"jobType": "JOB"},
        "dataSource": {"name": namespace, "uri": namespace},
        "symlinks": {"identifiers": []},
    }
    # These stay required in a facet that only says `_deleted`.
    if_deleted: dict[str, Document] = {
        "documentation": {"description": ""},
        "sql": {"query": ""},
        "jobType": {"processingType": "", "integration": ""},
        "columnLineage": {"fields": {}},
    }
    for key, empty in if_deleted.items():
        if is_deleted(object_at(node, "facets", key)):
            by_facet[key] = by_facet.get(key, {}) | empty
    required = {"_producer": producer, "_schemaURL": f"{_SPEC}BaseFacet"}
    facets = {
        key: required | by_facet.get(key, {}) | facet if isinstance(facet, dict) else facet
        for key, facet in object_at(node, "facets").items()
        if facet is not None
    }
    return {**node, "facets": facets} if "facets" in node else node


def _dataset(dataset: Document, producer: str) -> Document:
    dataset = _node(dataset, producer)
    fields = schema_fields(dataset)
    # A field with no type would be added anew by every event.
    if any(field.get("type") is None for field in fields):
        typed = [{**field, "type": field.get("type") or ""} for field in fields]
        dataset["facets"]["schema"] = {**dataset["facets"]["schema"], "fields": typed}
    return dataset


def _without_facets_of_a_run(dataset: Document) -> Document:
    """Drop what Marquez answers with 500 where there is no run. The Python client sends both, empty."""
    return {key: value for key, value in dataset.items() if key not in ("inputFacets", "outputFacets")}


def is_own_parent(event: Document) -> bool:
    """Older Spark listeners name a job as its own parent, which Marquez would rename to `job.job`."""
    name = text_at(event, "run", "facets", "parent", "job", "name")
    return name == event["job"]["name"] and "." not in event["job"]["name"]


def _run(event: Document, producer: str) -> Document:
    run = _node(event["run"], producer)
    if is_own_parent(event):
        del run["facets"]["parent"]
    return run


def marquez_form(event: Document) -> Document:
    producer = text_at(event, "producer") or PRODUCER
    kind = "RunEvent" if run_id_of(event) else "JobEvent" if event.get("job") else "DatasetEvent"
    form = {key: value for key, value in event.items() if key not in _FOREIGN_KEYS[kind]}
    form["producer"] = producer
    if not (_READABLE_TIME.fullmatch(text_at(event, "eventTime") or "") and time_of(event).timestamp()):
        form["eventTime"] = time_of(event).isoformat()
    # Marquez tells the kinds of event apart by this alone.
    if not (text_at(event, "schemaURL") or "").endswith(f"/{kind}"):
        form["schemaURL"] = _SPEC + kind
    if kind == "DatasetEvent":
        return form | {"dataset": _without_facets_of_a_run(_dataset(event["dataset"], producer))}
    if kind == "RunEvent":
        form |= {"run": _run(event, producer), "eventType": type_of(event)}
    for side in SIDES:
        form[side] = [_dataset(dataset, producer) for dataset in objects_at(event, side)]
        if kind == "JobEvent":
            form[side] = list(map(_without_facets_of_a_run, form[side]))
    return form | {"job": _node(event["job"], producer)}
