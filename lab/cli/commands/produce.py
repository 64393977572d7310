"""This module defines `lab produce`."""

from pathlib import Path

import click

from lab.cli.options import batch_options, file_option
from lab.cli.progress import TerminalProgress
from lab.definition.settings import read_settings
from lab.lifecycle import producing
from lab.lifecycle.choices import StartOptions, choose_lab
from lab.lifecycle.home import Home
from lab.lifecycle.pipelines import produce_more


@click.command()
@batch_options
@click.option("--rate", type=click.IntRange(1), metavar="N", help="At most this many orders a second.")
@click.option("--dry-run", is_flag=True, help="Print the records' values as JSON Lines. Needs no lab.")
@file_option
def produce(batch: list[str], rate: int | None, dry_run: bool, file: Path | None) -> int:
    """Send one more batch through the lab's producer."""
    settings = read_settings()
    if dry_run:
        return producing.dry_run(choose_lab(StartOptions(file=file), Home(settings.home).read()), batch)
    if file:
        raise click.UsageError("--file goes with --dry-run; a running lab knows its file.")
    produce_more(settings, [*batch, *(["--rate", str(rate)] if rate else [])], TerminalProgress())
    return 0
