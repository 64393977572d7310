"""Group a recording's events into steps, each of which changes what the live page draws."""

from collections.abc import Iterator, Sequence

import msgspec

from lab.components import BACKEND
from lab.experiments.schedule import summary_of
from lab.journal.documents import Document, subject_of
from lab.journal.memory import Memory
from lab.journal.replay import repair_all
from lab.journal.store import Received
from lab.lineage.model.fold import graph_of
from lab.lineage.model.history import History
from lab.lineage.model.renames import Rename
from lab.report.picture import Node, Picture


def step_starts(events: Sequence[Document], renames: Sequence[Rename] = ()) -> Iterator[tuple[int, str]]:
    """Yield the place of each step's first event, and a summary of the one that changes the picture.

    An event that changes nothing goes with the step before it, unless its job has yet to be drawn.
    """
    received = (Received(at + 1, msgspec.json.encode(event), {}) for at, event in enumerate(events))
    history = History(renames=renames)
    shown: object = ({}, [])
    waiting_from: int | None = 0
    for at, (_, outcome) in enumerate(repair_all(received, Memory(), BACKEND, with_requests=False)):
        picture = Picture(graph_of(history.add([outcome.event] if outcome.event else [])))
        # Columns are left out, since the page shows only those of a dataset that someone has opened.
        labels = {node: (picture.title(node), picture.subtitle(node)) for node in picture.nodes}
        is_job, subject = subject_of(outcome.event or events[at])
        if outcome.held_back or (labels, picture.links) != shown:
            yield at if waiting_from is None else waiting_from, summary_of(events[at])
            shown, waiting_from = (labels, picture.links), None
        elif waiting_from is None and is_job and Node("job", subject) not in labels:
            waiting_from = at
