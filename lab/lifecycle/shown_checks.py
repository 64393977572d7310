"""Hand the data checks' results to the live page, and take them back when the data may change."""

import time
from collections.abc import Iterable, Mapping
from pathlib import Path

from msgspec.structs import replace

from lab.core.checks import Check
from lab.lifecycle.home import write_versioned
from lab.lifecycle.lineage import lineage_in
from lab.lifecycle.session import Session
from lab.lineage.model.graph import Graph
from lab.web.data_results import RESULTS_FILE, DataResults, read_results


def begin_checks(session: Session) -> DataResults:
    events = lineage_in(session.settings, session.home.state).journal.status().events
    return DataResults(time_s=time.time(), events=events)


def were_outdated(session: Session) -> bool:
    results = read_results(_path(session))
    return bool(results and results.outdated)


def show_checks(
    session: Session, begun: DataResults, checks: Iterable[Check], rows: Mapping[str, int], graph: Graph
) -> None:
    """`begun` holds the time and the journal's count of events from before the checks ran."""
    stores = session.context.datasets
    nodes = {name: found[0].id for name, store in stores.items() if (found := store.nodes(graph))}
    about = tuple((each, nodes.get(each.name.removeprefix("data.").partition("__")[0])) for each in checks)
    counts = tuple((nodes[name], count) for name, count in rows.items() if name in nodes)
    if about:
        _write(session, replace(begun, checks=about, rows=counts))
    else:
        _path(session).unlink(missing_ok=True)


def outdate_checks(session: Session) -> None:
    results = read_results(_path(session))
    if results or session.lab.file.checks:
        _write(session, replace(results or DataResults(), outdated=True))


def _write(session: Session, results: DataResults) -> None:
    write_versioned(_path(session), results)
    _path(session).chmod(0o644)


def _path(session: Session) -> Path:
    """A container sees no more of the home than this folder."""
    return session.runtime.config_folder("journal") / RESULTS_FILE
