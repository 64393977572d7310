"""This module defines `lab verify`."""

from pathlib import Path

import click

from lab.cli.output import json_option, print_json, say, warn
from lab.cli.overwriting import protect_sources
from lab.cli.sources import Source, source_options
from lab.core.checks import Verdict
from lab.core.errors import InputError
from lab.core.files import write_atomically
from lab.core.progress import Progress
from lab.lineage.contracts.contract import load_contract
from lab.lineage.contracts.verification import check_contract
from lab.report.junit import verdict_junit
from lab.report.text import verdict_text


class WarningsOnly(Progress):
    def warn(self, message: str) -> None:
        warn(message)


@click.command()
@click.option(
    "--contract",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Default: the running lab's or, with --from, lineage.yaml.",
)
@source_options
@click.option(
    "--junit", type=click.Path(dir_okay=False, path_type=Path), help="Also write JUnit XML to this file."
)
@json_option
def verify(contract: Path | None, source: Source, junit: Path | None, as_json: bool) -> int:
    """Check lineage against a contract and, on a running lab, the data too."""
    if junit and junit.exists():
        protect_sources(junit, source.locations, contract or source.default_contract())
    if source == Source(sql=source.sql):
        # Checking a file with --from should not wait for the lab's own code to load.
        from lab.lifecycle.verify import verify_running

        verdict = verify_running(contract, WarningsOnly(), sql=source.sql)
    else:
        verdict = _verify_lineage(source, contract or source.default_contract())
    if junit:
        write_atomically(junit, verdict_junit(verdict))
    if as_json:
        print_json(verdict.as_json())
    else:
        click.echo(verdict_text(verdict))
    return 0 if verdict.ok else 1


def _verify_lineage(source: Source, path: Path | None) -> Verdict:
    if path is None:
        raise InputError(
            "There is no contract to verify against.",
            "Name one with --contract, or write one with `lab snapshot --from SOURCE --output lineage.yaml`.",
        )
    if not source.locations:
        say("With --at, --all-runs or --rename, only the lineage is checked, and not the data.")
    contract = load_contract(path)
    lineage = source.read(contract)
    return Verdict(lineage.store, tuple(check_contract(contract, lineage)))
