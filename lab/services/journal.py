"""The journal: the OpenLineage endpoint of every job, which also serves the live graph page."""

import functools
import sys
from pathlib import Path

from lab.lineage.questions.proof import PROOF_FILE
from lab.services.declaration import Launch, Service, Site
from lab.services.probes import HttpProbe

# How lineage names the lab's own servers, whatever their ports and runtime.
_NAMES_IN_LINEAGE = {"kafka": "kafka:9092", "catalog": "catalog:8181"}


def _launch(own_servers: frozenset[str], contract: Path | None, api_key: str | None, site: Site) -> Launch:
    python = f"{site.artifact('python')}/bin/python" if site.in_container else sys.executable
    command = [python, "-m", "lab.web", "--host", site.bind, "--port", str(site.port("journal"))]
    command += ["--store", "journal.sqlite", "--proof", f"{site.config}/{PROOF_FILE}"]
    for server, name in _NAMES_IN_LINEAGE.items():
        if server in own_servers:
            for host in ("127.0.0.1", "localhost"):
                command += ["--address", f"{host}:{site.published_port(server)}={name}"]
    if site.endpoints.marquez:
        command += ["--forward", site.endpoints.marquez]
    if contract:
        command += ["--contract", f"{site.config}/contract.yaml" if site.in_container else str(contract)]
    environment = {"OPENLINEAGE_API_KEY": api_key} if api_key else {}
    if site.in_container:
        command += ["--allow-host", site.host("journal")]
        environment["PYTHONPATH"] = f"{site.artifact('journal')}:{site.lab_code}"
    return Launch(tuple(command), environment, copies={"contract.yaml": contract} if contract else {})


def journal(
    *, own_servers: frozenset[str], contract: Path | None, api_key: str | None, in_container: bool
) -> Service:
    return Service(
        name="journal",
        launch=functools.partial(_launch, own_servers, contract, api_key),
        probe=HttpProbe("journal", "/health"),
        artifacts=("python", "journal") if in_container else (),
        memory_limit_mib=512,
        memory_usual_mib=60,
        ports={"journal": 5000},
    )
