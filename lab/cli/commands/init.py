"""This module defines `lab init`."""

import shlex
from pathlib import Path

import click

from lab.cli.output import say
from lab.lifecycle.scaffold import scaffold


@click.command()
@click.argument("folder", type=click.Path(path_type=Path), metavar="DIR")
def init(folder: Path) -> None:
    """Write an editable copy of the demo. Overwrites nothing."""
    written = scaffold(folder)
    say(f"Wrote {len(written)} files to {folder}; lab.yaml says what runs. Start it with:")
    say(f"  cd {shlex.quote(str(folder))} && lab up")
