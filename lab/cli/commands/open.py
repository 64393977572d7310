"""This module defines `lab open`."""

import os
import sys
import webbrowser

import click

from lab.cli.addresses import PAGES, pages
from lab.cli.progress import TerminalProgress
from lab.components import BACKEND
from lab.core.errors import InputError, ServiceError
from lab.definition.settings import Settings
from lab.lifecycle.backend_ui import serve_ui
from lab.lifecycle.home import Home, shown_settings
from lab.lifecycle.lineage import running_lineage


@click.command()
@click.argument("page", type=click.Choice(PAGES), default="graph")
@click.argument("node", required=False)
def open(page: str, node: str | None) -> None:
    """Print a page's link and open it. For Marquez, NODE picks a job, dataset or column.

    Marquez's UI is fetched on first use, and served until `lab down`.
    """
    if node and page != BACKEND.name:
        raise InputError(f"`lab open {page}` takes no node.", f"Only `lab open {BACKEND.name}` does.")
    settings = shown_settings()
    url = _backend_link(settings, node) if page == BACKEND.name else _link(settings, page)
    click.echo(url)
    # Without a desktop, Python would take over the terminal with a text browser.
    if sys.platform != "linux" or {"DISPLAY", "WAYLAND_DISPLAY", "BROWSER"} & os.environ.keys():
        webbrowser.open(url)


def _link(settings: Settings, page: str) -> str:
    found = pages(Home(settings.home).state)
    if page not in found:
        raise InputError(f"This lab does not run {page}.", f"It has: {', '.join(found)}.")
    running_lineage()  # A stopped lab's port may belong to another by now.
    return found[page]


def _backend_link(settings: Settings, node: str | None) -> str:
    base = pages(Home(settings.home).state).get(BACKEND.name)
    running = running_lineage()
    graph = running.graph()
    if graph is None or running.backend_url is None:
        raise ServiceError(
            f"This lab keeps its lineage in the journal alone, so it has no {BACKEND.title} to show.",
            f"Try `lab open graph`, or start a lab or a replay with --lineage {BACKEND.name}.",
        )
    # First, so that a misspelt node costs no download.
    route = BACKEND.ui_route(graph, node)
    if base is None:
        progress = TerminalProgress()
        with progress.heartbeat():
            base = serve_ui(settings, running.backend_url, running.api_key, progress)
    return base + route
