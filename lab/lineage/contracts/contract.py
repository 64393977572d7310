"""A contract says what a graph must look like, as its owners wrote it down."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import msgspec

from lab.definition.documents import Keys, load_document, mistake, suggestion
from lab.lineage.model.graph import RunState
from lab.lineage.model.renames import Rename
from lab.lineage.wording import SECONDS

if TYPE_CHECKING:
    from lab.lineage.model.sources import Lineage

_SPAN_PART = r"(\d{1,9}(?:\.\d{1,9})?) ?(w|weeks?|d|days?|h|hrs?|hours?|m|mins?|minutes?|s|secs?|seconds?) ?"

JOB_PREFIX = "job:"

Pattern = Annotated[str, msgspec.Meta(description="May use * for any run of characters.")]


class _Rule(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    pass


class DatasetRule(_Rule, frozen=True):
    """The dataset must exist. `fields` lists columns that it must have, with their types or null.

    A `temporary` one may have been dropped.
    """

    namespace: Pattern
    name: Pattern
    fields: dict[str, str | None] = {}
    fresh_within: Annotated[str, msgspec.Meta(examples=["15m", "1h30m", "2d"])] | None = None
    temporary: bool = False


class ColumnRule(_Rule, frozen=True, rename={"sources": "from"}):
    """`from` lists all direct sources. `masked` is true for all of them, false for none, or lists which."""

    sources: tuple[str, ...]
    masked: bool | tuple[str, ...] | None = None


class JobRule(_Rule, frozen=True):
    """The job must have exactly these inputs and outputs. Its key is its name, unless it has `name`.

    `unknown` lists all the columns and datasets on which its column lineage is silent, and `derived` all
    those of which something is known only from its SQL.
    """

    namespace: Pattern = "*"
    name: Pattern | None = None
    state: RunState | tuple[RunState, ...] | None = None
    inputs: tuple[str, ...] = ()
    outputs: tuple[str, ...] = ()
    columns: dict[str, tuple[str, ...] | ColumnRule] = {}
    indirect: tuple[str, ...] | dict[str, tuple[str, ...]] | None = None
    unknown: tuple[str, ...] | None = None
    derived: tuple[str, ...] | None = None

    @property
    def column_rules(self) -> dict[str, ColumnRule]:
        return {
            key: ColumnRule(rule) if isinstance(rule, tuple) else rule for key, rule in self.columns.items()
        }


class PrivacyRule(_Rule, frozen=True):
    """`allowed_in` lists the datasets that a column's unmasked values may reach, besides its own.

    `vouched_for` lists columns, datasets and `job:NAME`s that the values do not reach by an unknown hop.
    """

    allowed_in: tuple[str, ...]
    vouched_for: tuple[str, ...] = ()


class Contract(_Rule, frozen=True, kw_only=True):
    """A graph must look like this. With `exact`, no other job in these namespaces may have datasets.

    With `sql`, the graph also holds what the jobs' SQL says.
    """

    version: Literal[1]
    exact: bool = False
    sql: bool = False
    rename: tuple[Rename, ...] = ()
    datasets: dict[str, DatasetRule] = {}
    jobs: Annotated[dict[str, JobRule], msgspec.Meta(extra_json_schema={"minProperties": 1})]
    private: dict[str, PrivacyRule] = {}

    def view_of(self, lineage: "Lineage") -> "Lineage":
        """Return the lineage that the contract is about: under its rename rules and, if it asks, with SQL."""
        return lineage.with_renames(self.rename).with_sql(self.sql)


def load_contract(path: Path) -> Contract:
    contract = load_document(path, Contract)
    for keys, cause, remedy in _mistakes(contract):
        raise mistake(path, keys, cause, remedy)
    return contract


def contract_schema() -> dict[str, object]:
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **msgspec.json.schema(Contract)}


def split_column(reference: str) -> tuple[str, str]:
    """`lake.address.city` is the column `address.city` of `lake`."""
    dataset, _, column = reference.partition(".")
    return dataset, column


def span_seconds(span: str) -> float | None:
    if not re.fullmatch(f"(?:{_SPAN_PART})+", span.lower()):
        return None
    return sum(float(amount) * SECONDS[unit[0]] for amount, unit in re.findall(_SPAN_PART, span.lower()))


Mistakes = Iterator[tuple[Keys, str, str]]


def _mistakes(contract: Contract) -> Mistakes:
    if not contract.jobs:
        yield (
            ("jobs",),
            "the contract lists no jobs, so it could not fail.",
            "`lab snapshot` writes one to start from.",
        )
    for short, dataset in contract.datasets.items():
        if "." in short or not short:
            cause = f"'{short}' cannot be a dataset's short name, since a dot starts a column's name."
            yield ("datasets", short), cause, f"Call it '{short.replace('.', '_') or 'data'}'."
        if dataset.fresh_within is not None and not span_seconds(dataset.fresh_within):
            cause = f"'{dataset.fresh_within}' is not a span of time."
            yield ("datasets", short, "fresh_within"), cause, "Write it as 90s, 15m, 1h30m or 2d."
    for key, job in contract.jobs.items():
        yield from _job_mistakes(contract, ("jobs", key), job)
    for column, rule in contract.private.items():
        yield from _reference_mistakes(contract, ("private", column), column, column=True)
        for position, short in enumerate(rule.allowed_in):
            yield from _reference_mistakes(
                contract, ("private", column, "allowed_in", position), short, column=False
            )
        for position, entry in enumerate(rule.vouched_for):
            if not entry.startswith(JOB_PREFIX):
                keys = ("private", column, "vouched_for", position)
                yield from _reference_mistakes(contract, keys, entry, column="." in entry)


def _job_mistakes(contract: Contract, keys: Keys, job: JobRule) -> Mistakes:
    if job.state == ():
        yield (*keys, "state"), "no state is listed.", "List one, or remove the key."
    for side, shorts in (("inputs", job.inputs), ("outputs", job.outputs)):
        for position, short in enumerate(shorts):
            yield from _reference_mistakes(contract, (*keys, side, position), short, column=False)
    for key, entries in (("unknown", job.unknown), ("derived", job.derived)):
        for position, entry in enumerate(entries or ()):
            yield from _reference_mistakes(contract, (*keys, key, position), entry, column="." in entry)
    for target, rule in job.column_rules.items():
        here = (*keys, "columns", target)
        yield from _reference_mistakes(contract, here, target, column=True)
        for position, source in enumerate(rule.sources):
            yield from _reference_mistakes(contract, (*here, position), source, column=True)
        for source in rule.masked if isinstance(rule.masked, tuple) else ():
            if source not in rule.sources:
                yield (*here, "masked"), f"'{source}' is not in 'from'.", suggestion(source, rule.sources)
    if isinstance(job.indirect, dict):
        for target, sources in job.indirect.items():
            here = (*keys, "indirect", target)
            yield from _reference_mistakes(contract, here, target, column="." in target)
            for position, source in enumerate(sources):
                yield from _reference_mistakes(contract, (*here, position), source, column=True)
    else:
        for position, source in enumerate(job.indirect or ()):
            yield from _reference_mistakes(contract, (*keys, "indirect", position), source, column=True)


def _reference_mistakes(contract: Contract, keys: Keys, reference: str, *, column: bool) -> Mistakes:
    short, field = split_column(reference) if column else (reference, "")
    if short not in contract.datasets:
        remedy = suggestion(short, contract.datasets) if contract.datasets else "Add it there."
        yield keys, f"'{short}' is not one of the contract's datasets.", remedy
    if column and not field:
        yield keys, f"'{reference}' names no column.", f"Write it as {short}.COLUMN."
