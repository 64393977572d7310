"""This module defines `lab journal`."""

import logging
import os
from pathlib import Path

import click

from lab.cli.output import say
from lab.web.server import Server, Settings


@click.command()
@click.option("--forward", metavar="URL", help="A Marquez to relay the events to.")
@click.option(
    "--port", type=click.IntRange(0, 65535), default=5050, show_default=True, help="0 takes a free one."
)
@click.option(
    "--store",
    type=click.Path(dir_okay=False, path_type=Path),
    default="journal.db",
    show_default=True,
    help="Where the events are kept.",
)
def journal(forward: str | None, port: int, store: Path) -> None:
    """Run the journal alone, on loopback, until it is interrupted."""
    logging.basicConfig(level=logging.WARNING, format="%(asctime)s %(levelname)s %(message)s")
    server = Server(
        Settings(store, port=port, forward=forward, api_key=os.environ.get("OPENLINEAGE_API_KEY"))
    )
    say(f"The journal is storing events in {store}. Give your jobs OPENLINEAGE_URL={server.url}")
    server.run()
