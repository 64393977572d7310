"""Links into a lab's web pages."""

from lab.components import BACKEND
from lab.core.errors import InputError, ServiceError
from lab.lifecycle.home import State
from lab.lifecycle.lineage import running_lineage
from lab.lifecycle.status import pages


def link(state: State, page: str, node: str | None) -> str:
    if node and page != "marquez":
        raise InputError(f"`lab open {page}` takes no node.", "Only `lab open marquez` does.")
    base = pages(state).get(page)
    if base is None and page == "marquez":
        raise ServiceError(
            "This lab has no Marquez UI, which is published only as an image.",
            "Use --runtime compose with --lineage marquez, set LAB_MARQUEZ_UI_URL, or try `lab open graph`.",
        )
    if base is None:
        raise InputError(f"This lab does not run {page}.", f"It has: {', '.join(pages(state))}.")
    running = running_lineage()
    graph = running.graph() if page == "marquez" else None
    return base + BACKEND.ui_route(graph, node) if graph else base
