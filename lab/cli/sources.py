"""These options say where lineage is read from. Every command that reads lineage takes them.

The code for a running lab is imported only when it is needed, which keeps `--from` quick.
"""

import functools
from collections.abc import Callable, Container, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import click

from lab.cli.output import warn
from lab.core.checks import Store
from lab.core.errors import InputError
from lab.lineage.model.events import Watcher, parse_time
from lab.lineage.model.graph import Name
from lab.lineage.model.renames import Rename
from lab.lineage.model.sources import Lineage, lineage_of
from lab.lineage.questions.lookalikes import explain, lookalikes
from lab.report.lines import printable

if TYPE_CHECKING:
    from lab.lineage.contracts.contract import Contract
from lab.report.warnings import facet_warnings

NODE_HELP = (
    "NODE is a job, a dataset or a column: shop.orders, shop.orders.price or NAMESPACE::NAME[::COLUMN]."
)
DEFAULT_CONTRACT = Path("lineage.yaml")
_WARNINGS_SHOWN = 10

Command = Callable[..., Any]


class Source(NamedTuple):
    """A source is where lineage is read from, and how. With no `locations`, it is the running lab."""

    locations: tuple[str, ...] = ()
    all_runs: bool = False
    at_s: float | None = None
    renames: tuple[Rename, ...] = ()
    sql: bool = False

    def read(self, contract: "Contract | None" = None, *, watch: Watcher | None = None) -> Lineage:
        """Read the lineage, under the contract's rename rules and then the options'."""
        renames = tuple(dict.fromkeys((*(contract.rename if contract else ()), *self.renames)))
        if self.locations:
            from lab.lineage.readers.reading import read_lineage
            from lab.web.sources import journal_events

            lineage = read_lineage(
                self.locations,
                all_runs=self.all_runs,
                at_s=self.at_s,
                renames=renames,
                watch=watch,
                journal_events=journal_events,
            )
        else:
            lineage = self._read_running_lab(renames, watch)
        lineage = lineage.with_sql(self.sql or bool(contract and contract.sql))
        for warning in facet_warnings(lineage.graph):
            warn(warning)
        return lineage

    def _read_running_lab(self, renames: Sequence[Rename], watch: Watcher | None) -> Lineage:
        from lab.lifecycle.lineage import running_lineage

        running = running_lineage()
        # Marquez answers only for the present; the journal holds the past.
        graph = running.graph() if self.at_s is None and not self.all_runs else None
        store: Store = "journal" if graph is None else running.store
        return lineage_of(
            running.events(),
            store=store,
            graph=graph,
            all_runs=self.all_runs,
            at_s=self.at_s,
            renames=renames,
            watch=watch,
        )

    def default_contract(self) -> Path | None:
        """Return the running lab's contract or, with --from, the one in the current folder."""
        if self.locations:
            return DEFAULT_CONTRACT if DEFAULT_CONTRACT.is_file() else None
        from lab.lifecycle.lineage import running_lineage

        return running_lineage().contract

    def proof(self) -> Path | None:
        """Return the file in which the running lab keeps the results of `lab prove`."""
        if self.locations:
            return None
        from lab.lifecycle.home import shown_settings
        from lab.lineage.questions.proof import PROOF_FILE

        return shown_settings().home / PROOF_FILE


def reading_options(command: Command) -> Command:
    """Add --all-runs, --at, --rename and --sql, which reach the command as one argument, `source`."""

    @click.option(
        "--all-runs", is_flag=True, help="Take the edges of every run, not only of each job's latest."
    )
    @click.option("--at", metavar="TIME", help="As it was at this ISO 8601 time; UTC unless it names a zone.")
    @click.option(
        "--rename",
        nargs=2,
        multiple=True,
        metavar="REGEX TEXT",
        help="Replace REGEX by TEXT in names and namespaces, to fold dated paths into one. Repeatable.",
    )
    @click.option("--sql", is_flag=True, help="Add what the jobs' SQL says of their columns.")
    @functools.wraps(command)
    def with_source(
        all_runs: bool,
        at: str | None,
        rename: Sequence[tuple[str, str]],
        sql: bool,
        locations: tuple[str, ...] = (),
        **others: Any,
    ) -> Any:
        source = Source(locations, all_runs, _parse_at(at), _parse_renames(rename), sql)
        return command(source=source, **others)

    return with_source


def source_options(command: Command) -> Command:
    """Add --from, and the options of `reading_options`."""
    return click.option(
        "--from",
        "locations",
        multiple=True,
        metavar="SOURCE",
        help="A Marquez URL, a journal's URL or store, a file or folder of events, a saved graph, "
        "or - for standard input. Repeatable. Default: the running lab.",
    )(reading_options(command))


def warn_of_lookalikes(
    lineage: Lineage, *, among: Container[Name] | None = None, expected: Container[Name] = ()
) -> None:
    pairs = [
        pair
        for pair in lookalikes(lineage.index)
        if among is None or pair.usual in among or pair.odd in among
    ]
    for pair in pairs[:_WARNINGS_SHOWN]:
        warn(printable(explain(pair, lineage, expected)))
    if len(pairs) > _WARNINGS_SHOWN:
        warn(f"{len(pairs) - _WARNINGS_SHOWN:,} more pairs of datasets look alike.")


def _parse_at(text: str | None) -> float | None:
    if text is None:
        return None
    at_s = parse_time(text)
    if at_s is None:
        raise InputError(
            f"--at: '{text}' is not a time after 1970.", "Write it as 2025-03-14T09:30:00Z or 2025-03-14."
        )
    return at_s


def _parse_renames(pairs: Sequence[tuple[str, str]]) -> tuple[Rename, ...]:
    try:
        return tuple(Rename(*pair) for pair in pairs)
    except ValueError as error:
        raise InputError(f"--rename: {error}.", "Give a regular expression, then its replacement.") from None
