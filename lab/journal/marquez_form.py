"""Fill in what Marquez insists on and emitters leave out."""

from lab.journal.documents import SIDES, Document, object_at, objects_at, schema_fields, text_at

PRODUCER = "urn:lineage-lab:journal"
_SPEC = "https://openlineage.io/spec/2-0-2/OpenLineage.json#/$defs/"


def _node(node: Document, producer: str) -> Document:
    """A facet without these two keys is answered with 422."""
    required = {"_producer": producer, "_schemaURL": f"{_SPEC}BaseFacet"}
    facets = {
        key: required | facet if isinstance(facet, dict) else facet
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


def marquez_form(event: Document) -> Document:
    producer = text_at(event, "producer") or PRODUCER
    kind = "RunEvent" if event.get("run") else "JobEvent" if event.get("job") else "DatasetEvent"
    form = {**event, "producer": producer}
    # Marquez tells the kinds of event apart by this alone.
    if not (text_at(event, "schemaURL") or "").endswith(f"/{kind}"):
        form["schemaURL"] = _SPEC + kind
    if kind == "DatasetEvent":
        return form | {"dataset": _dataset(event["dataset"], producer)}
    if kind == "RunEvent":
        form |= {"run": _node(event["run"], producer), "eventType": event.get("eventType") or "OTHER"}
    for side in SIDES:
        form[side] = [_dataset(dataset, producer) for dataset in objects_at(event, side)]
    return form | {"job": _node(event["job"], producer)}
