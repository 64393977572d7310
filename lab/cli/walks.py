"""`lab impact` and `lab trace` share their options and their output."""

from pathlib import Path

import click

from lab.cli.formats import PICTURES, deliver, drawn, format_options
from lab.cli.output import json_text, warn
from lab.cli.overwriting import protect_sources
from lab.cli.sources import Source, warn_of_lookalikes
from lab.lineage.model.nodes import find_node
from lab.lineage.model.sources import Lineage
from lab.lineage.questions.walk import Walk
from lab.report.answers import walk_document, walk_text

depth_option = click.option("--depth", type=click.IntRange(min=1), help="Cross at most this many jobs.")
walk_formats = format_options([*PICTURES, "html"])


def show_walk(
    name: str, depth: int | None, source: Source, form: str, output: Path | None, *, downstream: bool
) -> None:
    def walk_in(lineage: Lineage) -> Walk:
        return Walk(lineage.index, find_node(lineage.index, name), downstream=downstream, depth=depth)

    if output:
        protect_sources(output, source.locations, source.default_contract())
    if form == "html":
        # The page's code is slow to load.
        from lab.report.page import page_html
        from lab.report.page.raw_events import RawEvents

        events = RawEvents()
        lineage = source.read(watch=events.add)
        walk = walk_in(lineage)
        content = page_html(lineage, events=events, proof=source.proof(), walk=walk, warn=warn)
    else:
        lineage = source.read()
        walk = walk_in(lineage)
        content = _rendered(walk, lineage, form)
    deliver(content, output)
    warn_of_lookalikes(lineage, among={place.dataset for place in walk.effects})


def _rendered(walk: Walk, lineage: Lineage, form: str) -> str:
    if form in PICTURES:
        unknown = frozenset(gap.job for gap in walk.gaps)
        return drawn(walk.graph(), form, "column" if walk.start.kind == "column" else "table", unknown)
    return json_text(walk_document(walk, lineage)) if form == "json" else walk_text(walk, lineage)
