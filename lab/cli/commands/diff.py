"""This module defines `lab diff`."""

import click

from lab.cli.output import json_option, print_json, warn
from lab.cli.sources import Source, reading_options, warn_of_lookalikes
from lab.lineage.questions import diff as diffs
from lab.lineage.questions.lookalikes import explain, lookalikes
from lab.report.changes import changes_document, changes_markdown, changes_text
from lab.report.lines import printable


@click.command()
@click.argument("old")
@click.argument("new", required=False)
@click.option(
    "--fail-on",
    type=click.Choice(["loss", "change", "any"]),
    default="change",
    show_default=True,
    help="Exit 1 on something removed; on something removed or changed; or on any difference, SQL too.",
)
@click.option("--partial", is_flag=True, help="Compare only the jobs that NEW has run.")
@click.option("--format", "form", type=click.Choice(["text", "markdown"]), default="text", show_default=True)
@reading_options
@json_option
def diff(
    old: str, new: str | None, fail_on: str, partial: bool, form: str, source: Source, as_json: bool
) -> int:
    """Compare the lineage of two sources.

    Each is a Marquez URL, a file or folder of events, or a saved graph. Without NEW, it is the running lab.
    --at applies to OLD alone, so `lab diff X X --at TIME` shows what has changed in X since then.
    """
    if old == new == "-":
        raise click.UsageError("Only one of OLD and NEW can be standard input.")
    before = source._replace(locations=(old,)).read()
    after = source._replace(locations=() if new is None else (new,), at_s=None).read()
    changes = diffs.diff(before, after, partial=partial)
    ok = not any(change.fails(fail_on) for change in changes)
    blind_spots = list(diffs.blind_spots(before, after, partial=partial))
    warnings = blind_spots + [explain(pair, after, before.index.datasets) for pair in lookalikes(after.index)]
    if as_json:
        print_json(changes_document(changes, ok=ok, warnings=warnings))
    else:
        click.echo(changes_markdown(changes, warnings) if form == "markdown" else changes_text(changes))
    for blind_spot in blind_spots:
        warn(printable(blind_spot))
    warn_of_lookalikes(after, expected=before.index.datasets)
    return 0 if ok else 1
