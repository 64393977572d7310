"""This module defines `lab open`."""

import os
import sys
import webbrowser

import click

from lab.cli.addresses import PAGES, pages
from lab.components import BACKEND
from lab.core.errors import InputError, ServiceError
from lab.lifecycle.home import Home, State, shown_settings
from lab.lifecycle.lineage import running_lineage


@click.command()
@click.argument("page", type=click.Choice(PAGES), default="graph")
@click.argument("node", required=False)
def open(page: str, node: str | None) -> None:
    """Print a page's link and open it. For Marquez, NODE picks a job, dataset or column."""
    url = _link(Home(shown_settings().home).state, page, node)
    click.echo(url)
    # Without a desktop, Python would take over the terminal with a text browser.
    if sys.platform != "linux" or {"DISPLAY", "WAYLAND_DISPLAY", "BROWSER"} & os.environ.keys():
        webbrowser.open(url)


def _link(state: State, page: str, node: str | None) -> str:
    backend = BACKEND.name
    if node and page != backend:
        raise InputError(f"`lab open {page}` takes no node.", f"Only `lab open {backend}` does.")
    base = pages(state).get(page)
    if base is None and page == backend:
        raise ServiceError(
            "This lab has no Marquez UI, which is published only as an image.",
            "Use --runtime compose with --lineage marquez, set LAB_MARQUEZ_UI_URL, or try `lab open graph`.",
        )
    if base is None:
        raise InputError(f"This lab does not run {page}.", f"It has: {', '.join(pages(state))}.")
    running = running_lineage()
    graph = running.graph() if page == backend else None
    return base + BACKEND.ui_route(graph, node) if graph else base
