"""The journal adds these notes to its requests, so that its events can be read back from Marquez.

Marquez lists no job or dataset event, and it lists run events as the journal changed them for it.
"""

from typing import Any

from lab.lineage.model.events import UNKNOWN_TIME, Event, entries, mapping, parse_time

# Every note's key starts with this.
PREFIX = "lineageLab_"
# In a run event: the `events` that it stands for, each as the keys in which it differs from the request.
STANDS_FOR = f"{PREFIX}standsFor"
# In a run event: the job's job events since its last run event.
JOB_EVENTS = f"{PREFIX}jobEvents"
# The start of the name of a job's or a dataset's facet that holds a whole job or dataset `event`.
EVENT_FACET = f"{PREFIX}event_"
# A facet of a dataset's version that the journal made. Its other facets only repeat what events have said.
REPEATED_FACET = f"{PREFIX}repeated"


def events_behind(listed: Event) -> list[Event]:
    """Return the events that a run event in Marquez's list stands for: itself, if it has no notes."""
    own = without_notes(listed)
    changes = entries(listed[STANDS_FOR]) if STANDS_FOR in listed else [{}]
    return [*entries(listed.get(JOB_EVENTS)), *(own | change for change in changes)]


def events_in(facets: dict[str, Any]) -> list[Event]:
    """Return the job or dataset events that these facets hold, oldest first."""
    held = (mapping(facet).get("event") for key, facet in facets.items() if key.startswith(EVENT_FACET))
    events = [event for event in held if isinstance(event, dict)]
    return sorted(events, key=lambda event: parse_time(event.get("eventTime")) or UNKNOWN_TIME)


def without_notes(document: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in document.items() if not key.startswith(PREFIX)}
