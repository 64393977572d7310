"""This module defines `lab impact`."""

import click

from lab.cli.output import json_option
from lab.cli.sources import NODE_HELP, Source, source_options
from lab.cli.walks import depth_option, print_walk


@click.command(epilog=NODE_HELP)
@click.argument("node")
@depth_option
@source_options
@json_option
def impact(node: str, depth: int | None, source: Source, as_json: bool) -> None:
    """Show what lies downstream of NODE."""
    print_walk(node, depth, source, as_json=as_json, downstream=True)
