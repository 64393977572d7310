"""This module defines `lab init`."""

import shlex
from pathlib import Path

import click

from lab.cli.output import say
from lab.preparing.scaffold import TEMPLATE_FOLDERS, scaffold


@click.command()
@click.argument("folder", type=click.Path(path_type=Path), metavar="DIR")
@click.option(
    "--template",
    type=click.Choice(list(TEMPLATE_FOLDERS)),
    default="demo",
    show_default=True,
    help="The demo, change data capture from PostgreSQL to dbt, or one Spark job with a contract.",
)
def init(folder: Path, template: str) -> None:
    """Write a lab to edit. Overwrites nothing."""
    written = scaffold(folder, template)
    say(f"Wrote {len(written)} files to {folder}; lab.yaml says what runs. Start it with:")
    say(f"  cd {shlex.quote(str(folder))} && lab up")
