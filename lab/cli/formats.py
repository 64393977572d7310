"""Commands that offer several formats share how one is chosen, and where the result goes."""

import functools
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import click

from lab.core.files import write_atomically
from lab.lineage.model.graph import Graph, Name
from lab.report.diagram import Level
from lab.report.dot import graph_dot
from lab.report.mermaid import graph_mermaid

PICTURES = ("mermaid", "dot", "svg")
_BY_ENDING = {
    ".json": "json",
    ".html": "html",
    ".htm": "html",
    ".svg": "svg",
    ".mmd": "mermaid",
    ".mermaid": "mermaid",
    ".dot": "dot",
    ".gv": "dot",
    ".md": "markdown",
    # No command has these, and text in such a file would pass for a broken picture.
    ".png": "png",
    ".jpg": "jpeg",
    ".jpeg": "jpeg",
    ".pdf": "pdf",
}

Command = Callable[..., Any]


def format_options(formats: Sequence[str]) -> Callable[[Command], Command]:
    """Add --format, --json and --output, which reach the command as `form` and `output`."""

    def decorate(command: Command) -> Command:
        @click.option(
            "--format",
            "form",
            type=click.Choice(["text", "json", *formats]),
            help="Default: by the ending of --output, or else text.",
        )
        @click.option("--json", "as_json", is_flag=True, help="The same as --format json.")
        @click.option("--output", type=click.Path(dir_okay=False, path_type=Path), help="Write to this file.")
        @functools.wraps(command)
        def with_format(form: str | None, as_json: bool, output: Path | None, **others: Any) -> Any:
            implied = _BY_ENDING.get(output.suffix.lower()) if output else None
            if implied and implied not in ("json", *formats) and not (form or as_json):
                click.echo(
                    f"warning: the output is plain text, since this command has no {implied} format. "
                    f"--format takes {', '.join(['text', 'json', *formats])}.",
                    err=True,
                )
            form = "json" if as_json else form or (implied if implied in ("json", *formats) else "text")
            return command(form=form, output=output, **others)

        return with_format

    return decorate


def deliver(content: str, output: Path | None) -> None:
    if output:
        write_atomically(output, f"{content}\n".encode(errors="backslashreplace"))
    else:
        click.echo(content)


def drawn(graph: Graph, form: str, level: Level, unknown: frozenset[Name] = frozenset()) -> str:
    """Draw one of the PICTURES. `unknown` names the jobs to mark as unknown hops."""
    if form == "svg":
        # It is slow to load.
        from lab.report.svg import graph_svg

        return graph_svg(graph, level, unknown)
    return (graph_mermaid if form == "mermaid" else graph_dot)(graph, level, unknown)
