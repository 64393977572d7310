"""This module defines `lab why`."""

from pathlib import Path

import click

from lab.cli.output import json_option, print_json
from lab.cli.sources import Source, source_options, warn_of_lookalikes
from lab.lineage.contracts.contract import load_contract
from lab.lineage.contracts.matching import Matching
from lab.lineage.model.nodes import find_node
from lab.lineage.questions.causes import diagnose
from lab.report.answers import diagnosis_document, diagnosis_text


@click.command()
@click.argument("dataset")
@click.option(
    "--contract",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Judge staleness by its fresh_within rules.",
)
@source_options
@json_option
def why(dataset: str, contract: Path | None, source: Source, as_json: bool) -> None:
    """Rank the likely root causes of trouble in DATASET."""
    rules = load_contract(contract) if contract else None
    lineage = source.read(rules)
    node = find_node(lineage.index, dataset, kinds=("dataset",))
    diagnosis = diagnose(lineage, node, Matching(rules, lineage.index).fresh_within_s if rules else None)
    if as_json:
        print_json({"lineage": lineage.store, **diagnosis_document(diagnosis, node)})
    else:
        click.echo(diagnosis_text(diagnosis, node.label(lineage.index)))
    warn_of_lookalikes(lineage, among=diagnosis.datasets)
