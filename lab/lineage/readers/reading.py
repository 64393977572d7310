"""Read what `--from` names (files, folders, standard input, journals, Marquez servers) into one lineage."""

import io
import os
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

from lab.core.checks import Store
from lab.core.errors import InputError
from lab.lineage.model.aliases import merge_graphs
from lab.lineage.model.events import Event, Watcher
from lab.lineage.model.fold import graph_of
from lab.lineage.model.graph import Graph
from lab.lineage.model.history import History
from lab.lineage.model.renames import Rename
from lab.lineage.model.sources import Lineage, no_runs
from lab.lineage.readers.event_files import read_path, read_stream
from lab.lineage.wording import moment

STANDARD_INPUT = "-"
_SQLITE = b"SQLite format 3\0"


def is_url(source: str) -> bool:
    return source.lower().startswith(("http://", "https://"))


def is_database(path: Path) -> bool:
    """Only a regular file is looked into, since a pipe would lose what is read here."""
    try:
        if not path.is_file():
            return False
        with path.open("rb") as stream:
            return stream.read(len(_SQLITE)) == _SQLITE
    except OSError:
        return False


def read_lineage(
    sources: Sequence[str],
    *,
    all_runs: bool = False,
    at_s: float | None = None,
    renames: Sequence[Rename] = (),
    watch: Watcher | None = None,
    journal_events: Callable[[str], Iterator[Event] | None] = lambda source: None,
) -> Lineage:
    """All events are folded together; saved graphs and Marquez's graphs are then added to the result."""
    history = History(renames=renames, at_s=at_s, watch=watch)
    saved: list[Graph] = []
    unread_servers: dict[str, Graph] = {}
    journals = {source: journal_events(source) for source in dict.fromkeys(sources)}
    for source, journal in journals.items():
        if not journal and is_url(source) and not all_runs and at_s is None:
            unread_servers[source] = _marquez_graph(source)
        else:
            history.add(_events(source, saved, journal))
    graphs = [*saved, *unread_servers.values()]
    if at_s is not None and graphs:
        raise no_runs("--at")
    if at_s is not None and not history.event_count:
        raise InputError(f"No event is as old as {moment(at_s)}.", "Give --at a later time.")

    def whole_history() -> History:
        for url in unread_servers:
            history.add(_marquez_events(url))
        return history

    def graph_with(others: list[Graph], events: History) -> Graph:
        graph = graph_of(events, all_runs=all_runs)
        return merge_graphs([merge_graphs(others, renames), graph]) if others else graph

    store: Store = "marquez" if all(map(is_url, sources)) and not any(journals.values()) else "events"
    if journals and all(journals.values()):
        store = "journal"
    has_runs = history.event_count or unread_servers
    return Lineage(
        graph_with(graphs, history),
        store,
        whole_history if has_runs else None,
        at_s=at_s,
        renames=renames,
        stated=partial(graph_with, saved) if unread_servers else None,
        all_runs=all_runs,
    )


def _events(source: str, graphs: list[Graph], journal: Iterator[Event] | None) -> Iterator[Event]:
    """Yield the source's events, and put its saved graphs in `graphs`."""
    items: Iterator[Event | Graph]
    if journal:
        items = journal
    elif is_url(source):
        items = _marquez_events(source)
    elif source == STANDARD_INPUT:
        if isinstance(sys.stdin.buffer, io.BufferedReader) and sys.stdin.buffer.peek().startswith(_SQLITE):
            raise InputError("Standard input holds a database.", "Give --from the path of a journal's store.")
        source, items = "standard input", read_stream(sys.stdin.buffer, "standard input")
    elif source:
        items = read_path(Path(source))
    else:
        raise InputError(
            "A source is named by an empty string.", "Check the variable that should hold its path."
        )
    empty = True
    for item in items:
        if isinstance(item, Graph):
            graphs.append(item)
            empty = empty and item == Graph()
        else:
            empty = False
            yield item
    if empty:
        raise _no_events(source)


def _no_events(source: str) -> InputError:
    if is_url(source):
        source = re.sub(r"//[^/]*@", "//", source)
    return InputError(
        f"There are no OpenLineage events in {source}.",
        "A source is a Marquez URL, a journal, a saved graph, or a file or folder of events or console logs.",
    )


def _marquez_graph(url: str) -> Graph:
    from lab.lineage.readers.marquez import read_graph

    graph = read_graph(url, api_key=os.environ.get("OPENLINEAGE_API_KEY"))
    if graph == Graph():
        raise _no_events(url)
    return graph


def _marquez_events(url: str) -> Iterator[Event]:
    from lab.lineage.readers.marquez import read_history

    yield from read_history(url, api_key=os.environ.get("OPENLINEAGE_API_KEY"))
