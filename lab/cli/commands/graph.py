"""This module defines `lab graph`. The page's code is slow to load, so it is imported on use."""

from pathlib import Path

import click

from lab.cli.formats import PICTURES, deliver, drawn, format_options
from lab.cli.output import warn
from lab.cli.overwriting import protect_sources
from lab.cli.sources import Source, source_options, warn_of_lookalikes
from lab.core.errors import InputError
from lab.lineage.model.graph import graph_json
from lab.lineage.model.sources import Lineage
from lab.report.diagram import Level
from lab.report.text import graph_text


@click.command()
@source_options
@format_options([*PICTURES, "html"])
@click.option(
    "--level",
    type=click.Choice(["table", "column"]),
    help="What mermaid, dot and svg draw.  [default: table]",
)
@click.option(
    "--contract",
    type=click.Path(dir_okay=False, path_type=Path),
    help="For html: mark its failures and private columns. Default: the one that `lab verify` takes.",
)
def graph(
    source: Source,
    form: str,
    level: Level | None,
    contract: Path | None,
    output: Path | None,
) -> None:
    """Print the lineage graph, as text, as a picture or as a page to explore."""
    if level and form not in PICTURES:
        raise InputError(f"--level does not apply to {form}, which always has both levels.", "Leave it out.")
    if contract and form != "html":
        raise InputError("--contract applies only to --format html.", "To check one, run `lab verify`.")
    contract = (contract or source.default_contract()) if form == "html" else None
    if output:
        protect_sources(output, source.locations, contract or source.default_contract())
    if form == "html":
        lineage, content = _page(source, contract)
    elif form in PICTURES:
        lineage = source.read()
        content = drawn(lineage.graph, form, level or "table")
    else:
        lineage = source.read()
        content = (graph_json if form == "json" else graph_text)(lineage.graph)
    deliver(content, output)
    warn_of_lookalikes(lineage)


def _page(source: Source, contract_path: Path | None) -> tuple[Lineage, str]:
    from lab.lineage.contracts.contract import load_contract
    from lab.report.page import page_html
    from lab.report.page.raw_events import RawEvents

    contract, events = load_contract(contract_path) if contract_path else None, RawEvents()
    lineage = source.read(contract, watch=events.add)
    return lineage, page_html(lineage, contract, events=events, proof=source.proof(), warn=warn)
