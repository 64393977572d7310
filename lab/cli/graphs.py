"""`lab graph`."""

from pathlib import Path

import click

from lab.cli.sources import Source, source_options, warn_of_lookalikes


@click.command()
@source_options
@click.option("--format", "form", type=click.Choice(["text", "json"]), default="text", show_default=True)
@click.option("--json", "as_json", is_flag=True, help="The same as --format json.")
@click.option("--output", type=click.Path(dir_okay=False, path_type=Path), help="Write to this file.")
def graph(source: Source, form: str, as_json: bool, output: Path | None) -> None:
    """Print the lineage graph."""
    import json

    from lab.files import write_atomically
    from lab.lineage.graph import graph_document
    from lab.report.text import graph_text

    lineage = source.read()
    if as_json or form == "json":
        content = json.dumps(graph_document(lineage.graph), indent=2, ensure_ascii=False)
    else:
        content = graph_text(lineage.graph)
    if output:
        write_atomically(output, content + "\n")
    else:
        click.echo(content)
    warn_of_lookalikes(lineage)
