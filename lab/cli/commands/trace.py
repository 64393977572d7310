"""This module defines `lab trace`."""

from pathlib import Path

import click

from lab.cli.sources import NODE_HELP, Source, source_options
from lab.cli.walks import depth_option, show_walk, walk_formats


@click.command(epilog=NODE_HELP)
@click.argument("node")
@depth_option
@source_options
@walk_formats
def trace(node: str, depth: int | None, source: Source, form: str, output: Path | None) -> None:
    """Show what lies upstream of NODE."""
    show_walk(node, depth, source, form, output, downstream=False)
