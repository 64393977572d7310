"""The lab's web pages and APIs, as `lab up`, `lab replay` and `lab open` show them."""

from lab.components import BACKEND, COMPONENTS
from lab.core.endpoints import OWN_CREDENTIAL
from lab.lifecycle.home import State
from lab.report.lines import aligned, joined

_SERVERS = [server for each in COMPONENTS for server in each.servers]
# The live graph comes first, since every lab has it.
PAGES = sorted((page for each in _SERVERS for page in each.pages), key=lambda page: (page != "graph", page))


def pages(state: State) -> dict[str, str]:
    """Return the web pages that this lab has, by the name that `lab open` takes."""
    found = {
        page: f"http://127.0.0.1:{state.ports[port]}"
        for each in _SERVERS
        if each.name in state.urls
        for page, port in each.pages.items()
    }
    if state.backend_ui_url:
        found[BACKEND.name] = state.backend_ui_url
    return {page: found[page] for page in PAGES if page in found}


def addresses_text(state: State) -> str:
    login = f"user and password: {OWN_CREDENTIAL}"
    notes = {page: login for each in _SERVERS if each.pages_need_login for page in each.pages}
    rows = [(f"lab open {name}", url, notes.get(name, "")) for name, url in pages(state).items()]
    if state.lineage == BACKEND.name and BACKEND.name not in pages(state):
        rows.append((f"lab open {BACKEND.name}", "starts its UI", ""))
    apis = {each.name: state.urls.get(each.name) for each in _SERVERS if each.has_api}
    apis[BACKEND.name] = state.own_endpoints.url(BACKEND.name)
    return joined(aligned([*rows, *((f"{name} API", url, "") for name, url in apis.items() if url)]))
