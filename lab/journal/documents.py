"""Look into an event whose facets may have any shape, without failing and without changing it."""

from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

import msgspec

from lab.lineage.model.events import UNKNOWN_TIME, entries, parse_time, text
from lab.lineage.model.graph import Name

Document = dict[str, Any]

SIDES = ("inputs", "outputs")

# Some emitters send a run's state in place of the event's type.
_TYPES_BY_STATE = {"COMPLETED": "COMPLETE", "FAILED": "FAIL", "ABORTED": "ABORT"}


def _at(value: object, path: tuple[str, ...]) -> object:
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def object_at(value: object, *path: str) -> Document:
    found = _at(value, path)
    return found if isinstance(found, dict) else {}


def objects_at(value: object, *path: str) -> list[Document]:
    return entries(_at(value, path))


def text_at(value: object, *path: str) -> str | None:
    found = _at(value, path)
    return found if isinstance(found, str) else None


def name_of(node: Document) -> Name:
    return Name(text(node.get("namespace")), text(node.get("name")))


def subject_of(event: Document) -> tuple[bool, Name]:
    """Tell whether the event is about a job, and name that job or else the dataset."""
    return bool(event.get("job")), name_of(event.get("job") or event["dataset"])


def type_of(event: Document) -> str:
    kind = (text_at(event, "eventType") or "OTHER").upper()
    return _TYPES_BY_STATE.get(kind, kind)


def run_id_of(event: Document) -> str:
    """Return the run's id, which is empty for a job event or a dataset event."""
    return text(object_at(event, "run").get("runId")) if event.get("job") else ""


def time_of(event: Document) -> datetime:
    """An event with no readable time is older than all others, as in the fold."""
    return datetime.fromtimestamp(parse_time(event.get("eventTime")) or UNKNOWN_TIME, UTC)


def datasets_of(event: Document) -> list[Document]:
    if event.get("job") is None:
        return [event["dataset"]]
    return [dataset for side in SIDES for dataset in objects_at(event, side)]


def union(first: list[Document], second: list[Document]) -> list[Document]:
    return list({msgspec.json.encode(each, order="sorted"): each for each in first + second}.values())


def is_deleted(facet: object) -> bool:
    return object_at(facet).get("_deleted") in (True, "true")


def is_snapshot(event: Document) -> bool:
    """Tell whether the event's datasets replace those of its run's earlier events."""
    mode = text_at(event, "job", "facets", "jobType", "emissionPattern", "eventContentMode")
    return (mode or "").upper() == "COMPLETE_SNAPSHOT"


def merged_symlinks(old: Document, new: Document) -> Document:
    """A name stays linked until the facet is deleted. Takes and returns facets."""
    if not objects_at(old, "symlinks", "identifiers") or is_deleted(new.get("symlinks")):
        return {}
    identifiers = union(
        objects_at(old, "symlinks", "identifiers"), objects_at(new, "symlinks", "identifiers")
    )
    return {"symlinks": old["symlinks"] | {"identifiers": identifiers}}


def with_facets(node: Document, facets: Document) -> Document:
    return {**node, "facets": facets} if facets else node


def column_sources(dataset: Document) -> Iterator[Document]:
    """Yield the input fields that a dataset's column lineage gives for its columns."""
    for column in object_at(dataset, "facets", "columnLineage", "fields").values():
        yield from objects_at(column, "inputFields")


def schema_fields(dataset: Document) -> list[Document]:
    return objects_at(dataset, "facets", "schema", "fields")


def parent_facet(event: Document) -> Document:
    # Early Airflow integrations called it parentRun.
    return object_at(event, "run", "facets", "parent") or object_at(event, "run", "facets", "parentRun")
