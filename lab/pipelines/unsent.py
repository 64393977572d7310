"""Events that a producer's emitter kept on disk, since the journal was down."""

from pathlib import Path

import msgspec

from lab.journal.client import JournalClient

# Read by lineage_emitters, which names each file so that they sort by time.
VARIABLE = "LAB_UNSENT_EVENTS"


def folder_in(home: Path) -> Path:
    return home / "unsent-events"


def deliver(home: Path, journal_url: str) -> None:
    for path in sorted(folder_in(home).glob("*.json")):
        JournalClient(journal_url).post(msgspec.json.decode(path.read_bytes()))
        path.unlink()
