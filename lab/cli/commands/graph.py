"""This module defines `lab graph`. The code for HTML and SVG is slow to load, so it is imported on use."""

from pathlib import Path

import click

from lab.cli.overwriting import protect_sources
from lab.cli.sources import Source, source_options, warn_of_lookalikes
from lab.core.errors import InputError
from lab.core.files import write_atomically
from lab.lineage.model.graph import Graph, graph_json
from lab.lineage.model.sources import Lineage
from lab.report.diagram import Level
from lab.report.dot import graph_dot
from lab.report.mermaid import graph_mermaid
from lab.report.text import graph_text

_PICTURES = ("mermaid", "dot", "svg")


@click.command()
@source_options
@click.option(
    "--format",
    "form",
    type=click.Choice(["text", "json", *_PICTURES, "html"]),
    default="text",
    show_default=True,
)
@click.option("--json", "as_json", is_flag=True, help="The same as --format json.")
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
@click.option("--output", type=click.Path(dir_okay=False, path_type=Path), help="Write to this file.")
def graph(
    source: Source,
    form: str,
    as_json: bool,
    level: Level | None,
    contract: Path | None,
    output: Path | None,
) -> None:
    """Print the lineage graph, as text, as a picture or as a page to explore."""
    form = "json" if as_json else form
    if level and form not in _PICTURES:
        raise InputError(f"--level does not apply to {form}, which always has both levels.", "Leave it out.")
    if contract and form != "html":
        raise InputError("--contract applies only to --format html.", "To check one, run `lab verify`.")
    contract = (contract or source.default_contract()) if form == "html" else None
    if output:
        protect_sources(output, source.locations, contract or source.default_contract())
    if form == "html":
        lineage, content = _page(source, contract)
    else:
        lineage = source.read()
        content = _rendered(lineage.graph, form, level or "table")
    if output:
        write_atomically(output, f"{content}\n".encode(errors="backslashreplace"))
    else:
        click.echo(content)
    warn_of_lookalikes(lineage)


def _page(source: Source, contract_path: Path | None) -> tuple[Lineage, str]:
    from lab.lineage.contracts.contract import load_contract
    from lab.report.page import page_html
    from lab.report.page.raw_events import RawEvents

    contract, events = load_contract(contract_path) if contract_path else None, RawEvents()
    lineage = source.read(contract, watch=events.add)
    return lineage, page_html(lineage, contract, events=events, proof=source.proof())


def _rendered(graph: Graph, form: str, level: Level) -> str:
    if form == "mermaid":
        return graph_mermaid(graph, level)
    if form == "dot":
        return graph_dot(graph, level)
    if form == "svg":
        from lab.report.svg import graph_svg

        return graph_svg(graph, level)
    if form == "json":
        return graph_json(graph)
    return graph_text(graph)
