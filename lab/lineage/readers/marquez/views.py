"""Read Marquez's list of events and its column view."""

import re
from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import Any

from lab.lineage.model.graph import Column, Name
from lab.lineage.readers.marquez import responses
from lab.lineage.readers.marquez.api import Api, api_of

_EVENTS_PER_PAGE = 500
# Left out, these would be 1970 and 2030.
_ALL_TIME = {"after": "0001-01-01T00:00:00Z", "before": "9999-12-31T23:59:59Z"}


def read_events(url: str, *, api_key: str | None = None) -> Iterator[dict[str, Any]]:
    with api_of(url, api_key) as api:
        yield from listed_events(api)


def listed_events(api: Api) -> Iterator[dict[str, Any]]:
    """Yield the run events, oldest first. Marquez lists no job or dataset events."""
    after, limit = _ALL_TIME["after"], _EVENTS_PER_PAGE
    while True:
        query = _ALL_TIME | {"after": after, "sortDirection": "asc"}
        events = api.get(responses.Events, "events/lineage", limit=limit, **query).events
        if len(events) < limit:
            yield from events
            return
        # Events of one time come in no fixed order, so pages by offset would lose some and double others.
        last_time = _stored_time(events[-1])
        earlier = [event for event in events if _stored_time(event) < last_time]
        yield from earlier
        after, limit = last_time.isoformat(), _EVENTS_PER_PAGE if earlier else limit * 2


def event_count(api: Api) -> int:
    """Count the events of every kind, listed or not."""
    return api.get(responses.Events, "events/lineage", limit=0, **_ALL_TIME).total_count


def _stored_time(event: dict[str, Any]) -> datetime:
    """Round to microseconds, as PostgreSQL's driver does."""
    time = datetime.fromisoformat(event["eventTime"])
    return time + timedelta(microseconds=bool(re.search(r"\.\d{6}[5-9]", event["eventTime"])))


def column_view(url: str, dataset: Name, *, api_key: str | None = None) -> set[tuple[Column, Column]]:
    """Return the (source, target) pairs that Marquez's own UI gets for a dataset's columns."""
    with api_of(url, api_key) as api:
        node_id = f"dataset:{dataset.namespace}:{dataset.name}"
        view = api.get(
            responses.ColumnLineage, "column-lineage", nodeId=node_id, depth=2, withDownstream="true"
        )
    nodes = [(node, node.data) for node in view.graph if node.data]
    # An id cannot be split into its parts, since names may hold its separator.
    by_id = {node.id: Column(data.namespace, data.dataset, data.field) for node, data in nodes}
    pairs: set[tuple[Column, Column]] = set()
    for node, data in nodes:
        sources = [Column(each.namespace, each.dataset, each.field) for each in data.input_fields]
        # With several writers, `inputFields` has only one's.
        sources += [by_id[edge.destination] for edge in node.in_edges if edge.destination in by_id]
        pairs.update((source, by_id[node.id]) for source in sources)
    return pairs
