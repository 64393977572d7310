"""This module defines `lab history`."""

import click

from lab.cli.output import json_option, print_json
from lab.cli.sources import NODE_HELP, Source, source_options
from lab.lineage.model.nodes import find_node
from lab.lineage.questions.node_history import history_of
from lab.report.answers import history_document, history_text

_SHOWN = 50


@click.command(epilog=NODE_HELP)
@click.argument("node")
@click.option(
    "--limit",
    type=click.IntRange(min=0),
    metavar="N",
    help=f"Show the latest N runs, changes and measures; 0 for all.  [default: {_SHOWN}; all with --json]",
)
@source_options
@json_option
def history(node: str, limit: int | None, source: Source, as_json: bool) -> None:
    """List the runs of NODE, and its changes of schema and SQL."""
    lineage = source.read()
    past = history_of(lineage, find_node(lineage.index, node))
    if limit := (_SHOWN if limit is None and not as_json else limit):
        past = past.latest(limit)
    if as_json:
        print_json({"lineage": lineage.store, **history_document(past)})
    else:
        click.echo(history_text(past, lineage))
