"""`lab impact`, `lab trace`, `lab why` and `lab history`."""

from pathlib import Path

import click

from lab.cli.output import json_option, print_json
from lab.cli.sources import Source, source_options, warn_of_lookalikes

_NODE_HELP = (
    "NODE is a job, a dataset or a column: shop.orders, shop.orders.price or NAMESPACE::NAME[::COLUMN]."
)

_depth_option = click.option("--depth", type=click.IntRange(min=1), help="Cross at most this many jobs.")


@click.command(epilog=_NODE_HELP)
@click.argument("node")
@_depth_option
@source_options
@json_option
def impact(node: str, depth: int | None, source: Source, as_json: bool) -> None:
    """Show what lies downstream of NODE."""
    _walk(node, depth, source, as_json=as_json, downstream=True)


@click.command(epilog=_NODE_HELP)
@click.argument("node")
@_depth_option
@source_options
@json_option
def trace(node: str, depth: int | None, source: Source, as_json: bool) -> None:
    """Show what lies upstream of NODE."""
    _walk(node, depth, source, as_json=as_json, downstream=False)


def _walk(name: str, depth: int | None, source: Source, *, as_json: bool, downstream: bool) -> None:
    from lab.lineage.model.nodes import find_node
    from lab.lineage.questions.walk import Walk
    from lab.report.answers import walk_document, walk_text

    lineage = source.read()
    walk = Walk(lineage.index, find_node(lineage.index, name), downstream=downstream, depth=depth)
    if as_json:
        print_json(walk_document(walk, lineage))
    else:
        click.echo(walk_text(walk, lineage))
    warn_of_lookalikes(lineage, among={place.dataset for place in walk.effects})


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
    from lab.lineage.contracts.contract import load_contract
    from lab.lineage.contracts.matching import Matching
    from lab.lineage.model.nodes import find_node
    from lab.lineage.questions.causes import diagnose
    from lab.report.answers import diagnosis_document, diagnosis_text

    rules = load_contract(contract) if contract else None
    lineage = source.read(rules)
    node = find_node(lineage.index, dataset, kinds=("dataset",))
    diagnosis = diagnose(lineage, node, Matching(rules, lineage.index).fresh_within_s if rules else None)
    if as_json:
        print_json({"lineage": lineage.store, **diagnosis_document(diagnosis, node)})
    else:
        click.echo(diagnosis_text(diagnosis, node.label(lineage.index)))
    warn_of_lookalikes(lineage, among=diagnosis.datasets)


@click.command(epilog=_NODE_HELP)
@click.argument("node")
@source_options
@json_option
def history(node: str, source: Source, as_json: bool) -> None:
    """List the runs of NODE, and its changes of schema and SQL."""
    from lab.lineage.model.nodes import find_node
    from lab.lineage.questions.chronicle import chronicle
    from lab.report.answers import chronicle_document, chronicle_text

    lineage = source.read()
    past = chronicle(lineage, find_node(lineage.index, node))
    if as_json:
        print_json({"lineage": lineage.store, **chronicle_document(past)})
    else:
        click.echo(chronicle_text(past, lineage))
