"""This module defines `lab prove`."""

from pathlib import Path
from typing import Any

import click
import msgspec

from lab.cli.options import file_option
from lab.cli.output import json_option, print_json
from lab.cli.progress import TerminalProgress
from lab.definition.settings import read_settings
from lab.experiments.proving.prove import prove_lab
from lab.report.matrix import proof_text


@click.command()
@file_option
@click.option(
    "--runtime",
    type=click.Choice(["native", "compose"]),
    help="Where the scratch lab runs. Default: the lab's own runtime, else as `lab up` would choose.",
)
@click.option(
    "--from-column",
    "sources",
    multiple=True,
    metavar="DATASET.COLUMN",
    help="Change only this source column. Can be repeated.",
)
@click.option(
    "--to",
    "targets",
    multiple=True,
    metavar="DATASET[.COLUMN]",
    help="Report only on this output. Can be repeated.",
)
@click.option("--sql", is_flag=True, help="Count what the jobs' SQL says of their columns as claimed.")
@json_option
def prove(
    file: Path | None,
    runtime: Any,
    sources: tuple[str, ...],
    targets: tuple[str, ...],
    sql: bool,
    as_json: bool,
) -> int:
    """Test column lineage by changing one input column at a time.

    The real pipelines run in a scratch lab, on changed sources and twice unchanged. That takes minutes.
    """
    progress = TerminalProgress()
    proof, graph = prove_lab(
        read_settings(), file, runtime, progress, sources=sources, targets=targets, sql=sql
    )
    if as_json:
        print_json(msgspec.to_builtins(proof))
    else:
        click.echo("\n" + proof_text(proof, graph))
    return 0 if proof.ok else 1
