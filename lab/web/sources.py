"""Open a journal, by its store or its URL, as a source for `--from`."""

from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from lab.lineage.model.events import Event
from lab.lineage.readers.reading import is_database, is_url


def journal_events(source: str) -> Iterator[Event] | None:
    """Return None if the source is no journal. The imports are late, since most sources are plain files."""
    if is_url(source):
        from lab.journal.client import JournalClient

        client = JournalClient(source)
        return client.whole_history() if client.is_journal() else None
    return _stored_events(Path(source)) if is_database(Path(source)) else None


def _stored_events(path: Path) -> Iterator[Event]:
    from lab.components import BACKEND
    from lab.journal.replay import whole_history
    from lab.journal.store import Store

    with closing(Store(path, read_only=True)) as store:
        yield from whole_history(store, BACKEND)
