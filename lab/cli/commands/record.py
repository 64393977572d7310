"""This module defines `lab record`."""

from pathlib import Path

import click

from lab.cli.output import say
from lab.cli.overwriting import protect_sources
from lab.cli.sources import Source
from lab.experiments import recording
from lab.lineage.wording import count


@click.command()
@click.argument("file", type=click.Path(path_type=Path))
def record(file: Path) -> None:
    """Save the journal and the contract, for `lab replay`."""
    if file.exists():
        protect_sources(file, (), Source().default_contract())
    say(f"Saved {count(len(recording.record(file).events), 'event')} in {file}.")
