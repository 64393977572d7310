"""This module defines `lab journal`, and the commands that look after a running journal."""

import os
from pathlib import Path

import click

from lab.cli.output import say, warn
from lab.cli.progress import TerminalProgress
from lab.core.errors import InputError, ServiceError
from lab.journal.client import JournalClient
from lab.lineage.wording import count
from lab.report.lines import printable

_url_option = click.option("--url", metavar="URL", help="A running journal. Default: the running lab's.")


@click.group(invoke_without_command=True)
@click.option("--forward", metavar="URL", help="A Marquez to relay the events to.")
@click.option(
    "--port", type=click.IntRange(0, 65535), default=5050, show_default=True, help="0 takes a free one."
)
@click.option(
    "--store",
    type=click.Path(dir_okay=False, path_type=Path),
    default="journal.db",
    show_default=True,
    help="Where the events are kept.",
)
@click.option(
    "--contract",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="A contract for the live page to check.",
)
@click.pass_context
def journal(
    context: click.Context, forward: str | None, port: int, store: Path, contract: Path | None
) -> None:
    """Run the journal alone, on loopback, until it is interrupted."""
    if context.invoked_subcommand:
        # Passed over, `--store FILE prune` would prune the lab's journal instead.
        for name in context.params:
            if context.get_parameter_source(name) != click.core.ParameterSource.DEFAULT:
                raise click.UsageError(f"--{name} starts a journal. Name a running one with --url.")
        context.with_resource(TerminalProgress().heartbeat())
        return
    from lab.lineage.contracts.contract import load_contract
    from lab.web.logs import log_to_stderr
    from lab.web.server import Server, Settings

    if contract:
        load_contract(contract)
    log_to_stderr()
    server = Server(
        Settings(
            store,
            port=port,
            forward=forward,
            contract=contract,
            api_key=os.environ.get("OPENLINEAGE_API_KEY"),
        )
    )
    say(f"The journal is storing events in {store}. Give your jobs OPENLINEAGE_URL={server.url}")
    server.run()


@journal.command("held-back")
@_url_option
def held_back(url: str | None) -> None:
    """List the events that are held back, each with its reason."""
    status = _running(url).status()
    for each in status.held_back:
        click.echo("\t".join(map(printable, (str(each.sequence), each.job, each.reason))))
    say(f"Held back: {count(len(status.held_back), 'event')}.")
    if status.relay_error:
        warn(printable(f"Not relayed yet: {count(status.pending, 'event')}. {status.relay_error}"))


@journal.command()
@_url_option
@click.option("--all", "everything", is_flag=True, help="Every event, as a new or emptied Marquez needs.")
def resend(url: str | None, everything: bool) -> None:
    """Relay the events that Marquez refused once more."""
    client = _running(url)
    harmful = sum(not each.refused for each in client.status().held_back)
    say(f"Queued {count(client.resend(everything=everything), 'event')} for the relay.")
    if harmful:
        warn(f"Still held back, to keep Marquez from damage: {count(harmful, 'event')}.")


@journal.command()
@_url_option
@click.option("--older-than", required=True, metavar="AGE", help="Such as 12h, 30d or 2w.")
def prune(url: str | None, older_than: str) -> None:
    """Delete old events that the present graph does not need."""
    from lab.lineage.contracts.contract import span_seconds

    age_s = span_seconds(older_than)
    if age_s is None:
        raise InputError(f"--older-than: '{older_than}' is not an age.", "Write it like 12h, 30d or 2w.")
    client = _running(url)
    say("Pruning. This reads the whole history, to check that the graph stays the same.")
    say(f"Deleted {count(client.prune(age_s), 'event')}.")


def _running(url: str | None) -> JournalClient:
    if url is None:
        from lab.lifecycle.lineage import running_journal

        return running_journal()
    if not (client := JournalClient(url)).is_journal():
        raise ServiceError("No journal answers at that --url.", "Give the URL that `lab journal` printed.")
    return client
