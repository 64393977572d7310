"""Deliver the events that a producer's emitter kept on disk, since the journal was down."""

from pathlib import Path

from lab.core.engine import Context
from lab.journal.client import JournalClient
from lab.journal.parsing import MalformedEvent, parse_event

# Read by lineage_emitters, which names each file so that they sort by time.
VARIABLE = "LAB_UNSENT_EVENTS"


def folder_in(home: Path) -> Path:
    return home / "unsent-events"


def deliver(context: Context) -> None:
    for path in sorted(folder_in(context.home).glob("*.json")):
        try:
            event = parse_event(path.read_bytes())
        except MalformedEvent as refusal:
            kept = path.rename(path.with_suffix(".refused"))
            context.progress.warn(f"The journal does not take the event in {kept}: {refusal}")
        else:
            JournalClient(context.endpoints.journal).post(event)
            path.unlink()
