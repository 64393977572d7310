"""This module defines `lab snapshot`."""

from pathlib import Path

import click

from lab.cli.output import say, warn
from lab.cli.overwriting import protect_sources
from lab.cli.sources import Source, source_options, warn_of_lookalikes
from lab.core.errors import InputError
from lab.core.files import write_atomically
from lab.definition.nodes import yaml_text
from lab.lineage.contracts import snapshot as snapshots
from lab.lineage.contracts.contract import load_contract
from lab.lineage.contracts.contract_text import contract_text, updated_text
from lab.lineage.contracts.verification import check_contract
from lab.lineage.model.graph import Name
from lab.report.lines import joined


@click.command()
@source_options
@click.option(
    "--update",
    is_flag=False,
    flag_value="",
    metavar="[FILE]",
    help="Rewrite a contract in place, keeping its comments and hand-written rules.",
)
@click.option(
    "--contract",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="The contract to update. Default: the running lab's or, with --from, lineage.yaml.",
)
@click.option("--output", type=click.Path(dir_okay=False, path_type=Path), help="Write to this file.")
def snapshot(source: Source, update: str | None, contract: Path | None, output: Path | None) -> None:
    """Print a contract that the present graph passes."""
    protect_sources(output, source.locations)
    if update is not None:
        path = Path(update) if update else contract or source.default_contract()
        if path is None:
            raise InputError(
                "There is no contract to update.", "Name one, or write one with --output lineage.yaml."
            )
        _update(source, path, output)
    elif contract:
        raise click.UsageError("--contract names the file for --update. To write a new one, use --output.")
    else:
        lineage = source.read()
        text = contract_text(snapshots.snapshot(lineage, retired=_retired_jobs(source)))
        if output:
            write_atomically(output, text)
        else:
            click.echo(text, nl=False)
        warn_of_lookalikes(lineage)


def _retired_jobs(source: Source) -> set[Name]:
    if source.locations or source.at_s is not None:
        return set()
    from lab.lifecycle.retiring import running_labs_retired_jobs

    return running_labs_retired_jobs()


def _update(source: Source, path: Path, output: Path | None) -> None:
    earlier = load_contract(path)
    lineage = source.read(earlier)
    contract = snapshots.snapshot(lineage, earlier, _retired_jobs(source))
    if contract == earlier and output is None:
        say(f"{path} is up to date.")
    else:
        text = updated_text(yaml_text(path), earlier, contract)
        line_ending = "\r\n" if b"\r\n" in path.read_bytes() else "\n"
        write_atomically((output or path).resolve(), text.replace("\n", line_ending))
        say(f"Updated {output or path}.")
    warn_of_lookalikes(lineage)
    if lineage.timeline or not any(rule.fresh_within for rule in contract.datasets.values()):
        for check in check_contract(contract, lineage):
            if check.status == "failed":
                warn(joined([f"a rule that was kept still fails: {check.name}", *check.detail.splitlines()]))
