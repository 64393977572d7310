"""The journal is the OpenLineage endpoint of every job, and also serves the live graph page."""

import functools
import sys
from pathlib import Path
from urllib.parse import urlsplit

from lab.core.endpoints import JOURNAL_TOKEN_VARIABLE
from lab.core.probes import HttpProbe
from lab.core.server import Launch, Service, Site
from lab.definition.lab_file import JournalEntry
from lab.lineage.questions.proof import PROOF_FILE


def _launch(contract: Path | None, api_key: str | None, entry: JournalEntry | None, site: Site) -> Launch:
    python = f"{site.artifact('python')}/bin/python" if site.in_container else sys.executable
    command = [python, "-m", "lab.web", "--host", site.bind, "--port", str(site.port("journal"))]
    command += ["--store", "journal.sqlite", "--proof", f"{site.config}/{PROOF_FILE}"]
    for server in site.services.values():
        if server.name_in_lineage:
            port = site.published_port(next(iter(server.ports)))
            for host in ("127.0.0.1", "localhost"):
                command += ["--address", f"{host}:{port}={server.name_in_lineage}"]
    if marquez := site.endpoints.url("marquez"):
        command += ["--forward", marquez]
    if contract:
        command += ["--contract", f"{site.config}/contract.yaml" if site.in_container else str(contract)]
    environment = {"OPENLINEAGE_API_KEY": api_key} if api_key and "marquez" in site.outside else {}
    if entry:
        command += [f"--also-on={entry.listen}", f"--allow-host={urlsplit(entry.address).hostname}"]
        environment[JOURNAL_TOKEN_VARIABLE] = entry.token()
    if site.in_container:
        command += ["--allow-host", site.host("journal")]
        environment["PYTHONPATH"] = f"{site.artifact('journal')}:{site.lab_code}"
    else:
        # Every lab has a journal, and no other code of the lab runs between two commands.
        command += ["--trim-logs", site.volume("logs")]
    return Launch(tuple(command), environment, copies={"contract.yaml": contract} if contract else {})


def journal(
    contract: Path | None = None,
    api_key: str | None = None,
    entry: JournalEntry | None = None,
    *,
    in_container: bool = False,
) -> Service:
    return Service(
        name="journal",
        launch=functools.partial(_launch, contract, api_key, entry),
        probe=HttpProbe("journal", "/health"),
        artifacts=("python", "journal") if in_container else (),
        memory_limit_mib=512,
        memory_usual_mib=60,
        ports={"journal": 5000},
        holds_lineage=True,
        runs_lab_code=True,
        has_api=True,
        secrets=("OPENLINEAGE_API_KEY",),
        pages={"graph": "journal"},
    )
