"""This module defines `lab open`."""

import os
import sys
import webbrowser

import click

from lab.lifecycle.home import Home, shown_settings
from lab.lifecycle.links import link


@click.command()
@click.argument("page", type=click.Choice(["graph", "marquez", "flink", "minio"]), default="graph")
@click.argument("node", required=False)
def open(page: str, node: str | None) -> None:
    """Print a page's link and open it. For Marquez, NODE picks a job, dataset or column."""
    url = link(Home(shown_settings().home).state, page, node)
    click.echo(url)
    # Without a desktop, Python would take over the terminal with a text browser.
    if sys.platform != "linux" or {"DISPLAY", "WAYLAND_DISPLAY", "BROWSER"} & os.environ.keys():
        webbrowser.open(url)
