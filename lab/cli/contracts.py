"""`lab snapshot` and `lab diff`."""

from pathlib import Path

import click

from lab.cli.output import json_option, print_json, say, warn
from lab.cli.sources import Source, reading_options, source_options, warn_of_lookalikes
from lab.core.errors import InputError
from lab.core.files import write_atomically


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
    from lab.lineage.contracts import snapshot as snapshots
    from lab.lineage.contracts.contract_text import contract_text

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
        text = contract_text(snapshots.snapshot(lineage))
        if output:
            write_atomically(output, text)
        else:
            click.echo(text, nl=False)
        warn_of_lookalikes(lineage)


def _update(source: Source, path: Path, output: Path | None) -> None:
    from lab.definition.nodes import yaml_text
    from lab.lineage.contracts import snapshot as snapshots
    from lab.lineage.contracts.contract import load_contract
    from lab.lineage.contracts.contract_text import updated_text
    from lab.lineage.contracts.verification import check_contract
    from lab.report.text import joined

    earlier = load_contract(path)
    lineage = source.read(earlier)
    contract = snapshots.snapshot(lineage, earlier)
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


@click.command()
@click.argument("old")
@click.argument("new", required=False)
@click.option(
    "--fail-on",
    type=click.Choice(["loss", "change", "any"]),
    default="change",
    show_default=True,
    help="Exit 1 on something removed; on something removed or changed; or on any difference.",
)
@click.option("--format", "form", type=click.Choice(["text", "markdown"]), default="text", show_default=True)
@reading_options
@json_option
def diff(old: str, new: str | None, fail_on: str, form: str, source: Source, as_json: bool) -> int:
    """Compare the lineage of two sources.

    Each is a Marquez URL, a file or folder of events, or a saved graph. Without NEW, it is the running lab.
    --at applies to OLD alone, so `lab diff X X --at TIME` shows what has changed in X since then.
    """
    from lab.lineage.questions import diff as diffs
    from lab.lineage.questions.lookalikes import explain, lookalikes
    from lab.report.changes import changes_document, changes_markdown, changes_text

    if old == new == "-":
        raise click.UsageError("Only one of OLD and NEW can be standard input.")
    before = source._replace(locations=(old,)).read()
    after = source._replace(locations=() if new is None else (new,), at_s=None).read()
    changes = diffs.diff(before, after)
    ok = not any(change.change in diffs.FAILING[fail_on] for change in changes)
    warnings = [explain(pair, after, before.index.datasets) for pair in lookalikes(after.index)]
    if as_json:
        print_json(changes_document(changes, ok=ok, warnings=warnings))
    else:
        click.echo(changes_markdown(changes, warnings) if form == "markdown" else changes_text(changes))
    warn_of_lookalikes(after, expected=before.index.datasets)
    return 0 if ok else 1
