"""`lab impact` and `lab trace` share their options and their output."""

import click

from lab.cli.output import print_json
from lab.cli.sources import Source, warn_of_lookalikes
from lab.lineage.model.nodes import find_node
from lab.lineage.questions.walk import Walk
from lab.report.answers import walk_document, walk_text

depth_option = click.option("--depth", type=click.IntRange(min=1), help="Cross at most this many jobs.")


def print_walk(name: str, depth: int | None, source: Source, *, as_json: bool, downstream: bool) -> None:
    lineage = source.read()
    walk = Walk(lineage.index, find_node(lineage.index, name), downstream=downstream, depth=depth)
    if as_json:
        print_json(walk_document(walk, lineage))
    else:
        click.echo(walk_text(walk, lineage))
    warn_of_lookalikes(lineage, among={place.dataset for place in walk.effects})
