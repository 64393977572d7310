"""`lab up` and `lab replay` end with this table of the lab's pages and APIs."""

from lab.cli.output import table
from lab.core.endpoints import OWN_CREDENTIAL
from lab.lifecycle.home import State
from lab.lifecycle.status import pages


def addresses_text(state: State) -> str:
    notes = {"minio": f"user and password: {OWN_CREDENTIAL}"}
    rows = [(f"lab open {name}", url, notes.get(name, "")) for name, url in pages(state).items()]
    apis = {name: state.urls.get(name) for name in ("kafka", "connect", "minio", "catalog", "journal")}
    apis["marquez"] = state.own_endpoints.marquez
    return table([*rows, *((f"{name} API", url, "") for name, url in apis.items() if url)])
