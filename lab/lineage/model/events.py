"""This module reads the parts of an OpenLineage event leniently, since real emitters bend the spec."""

from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from typing import Any, TypeGuard

from lab.lineage.model.graph import Name

Event = dict[str, Any]
Watcher = Callable[[Event], None]
Namer = Callable[[dict[str, Any]], Name]
UNKNOWN_TIME = 0.0

_NOTHING: dict[str, Any] = {}
_LAST_SECOND = datetime(9999, 1, 1, tzinfo=UTC).timestamp()


def mapping(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else _NOTHING


def entries(value: object) -> list[dict[str, Any]]:
    if isinstance(value, list):
        return [each for each in value if isinstance(each, dict)]
    return [value] if isinstance(value, dict) and value else []


def text(value: object) -> str:
    return value if isinstance(value, str) else str(value) if type(value) is int else ""


def is_named(node: object) -> TypeGuard[dict[str, Any]]:
    return isinstance(node, dict) and type(node.get("name")) in (str, int) and node["name"] != ""


def named_entries(value: object) -> Iterator[dict[str, Any]]:
    return filter(is_named, value if isinstance(value, list) else [value])


def why_unnamed(event: Event) -> str | None:
    """Say what keeps this event's job or datasets from being named, if anything does."""
    if event.get("job") is None:
        if event.get("dataset") is None:
            return "it has neither a job nor a dataset"
        return None if is_named(event["dataset"]) else "its dataset has no name"
    if not is_named(event["job"]):
        return "its job has no name"
    for side in ("inputs", "outputs"):
        datasets = event.get(side) or []
        if not all(map(is_named, datasets if isinstance(datasets, list) else [datasets])):
            return f"one of its {side} has no name"
    return None


def parse_time(value: object) -> float | None:
    """Return seconds since 1970. A time with no zone is UTC, and Java's `[Europe/Paris]` is ignored."""
    if isinstance(value, str):
        try:
            moment = datetime.fromisoformat(value.partition("[")[0].strip().upper())
        except ValueError:
            return None
        seconds = (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
    elif isinstance(value, int | float) and 0 < value < _LAST_SECOND * 1000:
        seconds = value / 1000 if value > 1e11 else value
    else:
        return None
    return seconds if 0 < seconds < _LAST_SECOND else None
