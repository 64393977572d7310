"""This module defines `lab diff`."""

from pathlib import Path

import click

from lab.cli.formats import deliver, format_options
from lab.cli.output import json_text, warn
from lab.cli.overwriting import protect_sources
from lab.cli.sources import Source, reading_options, warn_of_lookalikes
from lab.lineage.questions import diff as diffs
from lab.lineage.questions.lookalikes import explain, lookalikes
from lab.report.changes import changes_document, changes_markdown, changes_text
from lab.report.lines import printable
from lab.report.warnings import disagreements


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
@format_options(["markdown", "html"])
@reading_options
def diff(
    old: str, new: str | None, fail_on: str, partial: bool, form: str, source: Source, output: Path | None
) -> int:
    """Compare the lineage of two sources.

    Each is a Marquez URL, a file or folder of events, or a saved graph. Without NEW, it is the running lab.
    --at applies to OLD alone, so `lab diff X X --at TIME` shows what has changed in X since then.
    """
    if old == new == "-":
        raise click.UsageError("Only one of OLD and NEW can be standard input.")
    earlier = source._replace(locations=(old,))
    later = source._replace(locations=() if new is None else (new,), at_s=None)
    for each in (earlier, later) if output else ():
        protect_sources(output, each.locations, each.default_contract())
    before, after = earlier.read(), later.read()
    changes = diffs.diff(before, after, partial=partial)
    ok = not any(change.fails(fail_on) for change in changes)
    blind_spots = list(diffs.blind_spots(before, after, partial=partial))
    warnings = blind_spots + [explain(pair, after, before.index.datasets) for pair in lookalikes(after.index)]
    warnings += disagreements(after.index)
    if form == "html":
        # The page's code is slow to load.
        from lab.report.page import diff_html

        content = diff_html(before, after, changes, warnings, warn=warn)
    elif form == "json":
        content = json_text(changes_document(changes, ok=ok, warnings=warnings))
    else:
        content = changes_markdown(changes, warnings) if form == "markdown" else changes_text(changes)
    deliver(content, output)
    for blind_spot in blind_spots:
        warn(printable(blind_spot))
    warn_of_lookalikes(after, expected=before.index.datasets)
    return 0 if ok else 1
