"""A value is what a piece of SQL yields, described by the columns that it comes from."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cached_property
from typing import NamedTuple

from lab.lineage.model.graph import Column

# Each of these outranks those before it. Every other subtype is indirect.
DIRECT = ("IDENTITY", "TRANSFORMATION", "AGGREGATION")
_DEEPEST_STRUCT = 8


class NotFollowedError(Exception):
    """The SQL as a whole cannot be followed. The message completes the words "it was not read, as"."""


class Doubt(IntEnum):
    NONE = 0
    # A column that only filters, joins, groups or sorts may be missing.
    INDIRECT = 1
    # The SQL may not mean what it seems to, as with a function that could read any table.
    MEANING = 2
    # Values come from somewhere that could not be found.
    SOURCE = 3


class Origin(NamedTuple):
    """`opaque` says that the way from the column leads through a function that is not known."""

    column: Column
    subtype: str = "IDENTITY"
    masking: bool = False
    opaque: bool = False

    @property
    def direct(self) -> bool:
        return self.subtype in DIRECT


@dataclass(frozen=True)
class Value:
    """A struct has `members` as long as they can be told apart. Its origins cover all of theirs."""

    origins: frozenset[Origin] = frozenset()
    doubt: Doubt = Doubt.NONE
    members: "Relation | None" = None

    def computed(
        self, subtype: str = "TRANSFORMATION", *, masking: bool = False, opaque: bool = False
    ) -> "Value":
        """Return the result of a function of this value."""
        origins = (
            Origin(
                each.column,
                max(each.subtype, subtype, key=DIRECT.index),
                each.masking or masking,
                each.opaque or opaque,
            )
            if each.direct
            else each
            for each in self.origins
        )
        return Value(frozenset(origins), self.doubt)

    def steering(self, subtype: str) -> "Value":
        """Return the influence of this value where it only chooses or orders others."""
        origins = frozenset(Origin(each.column, subtype) for each in self.origins)
        return Value(origins, min(self.doubt, Doubt.INDIRECT))

    def member(self, name: str) -> "Value":
        found = self.members.named(name) if self.members else []
        return found[0] if len(found) == 1 else self.computed()

    def doubted(self, doubt: Doubt) -> "Value":
        return self if doubt <= self.doubt else Value(self.origins, doubt)

    @cached_property
    def depth(self) -> int:
        return 1 + max((each.depth for each in self.members.values), default=0) if self.members else 0


LOST = Value(doubt=Doubt.SOURCE)


@dataclass(frozen=True)
class Relation:
    """A relation is a table, a query's result, or a struct's members. A column with no name has "".

    It may have further columns, from the tables in `unlisted`. None there is a source that was not found.
    `rows` is what decides which rows it has.
    """

    columns: tuple[tuple[str, Value], ...] = ()
    ordered: bool = True
    unlisted: "tuple[Column | None, ...]" = ()
    rows: Value = Value()

    @property
    def names(self) -> list[str]:
        return [name.casefold() for name, _ in self.columns]

    @property
    def values(self) -> list[Value]:
        return [value for _, value in self.columns]

    @property
    def positional(self) -> bool:
        return self.ordered and not self.unlisted

    def named(self, name: str) -> list[Value]:
        return self._by_name.get(name.casefold(), [])

    def listed(self, name: str) -> Value | None:
        found = self.named(name)
        return mixed([*found, LOST]) if len(found) > 1 else next(iter(found), None)

    def column(self, name: str) -> Value:
        """Return a column that the SQL says is here."""
        if found := self.listed(name):
            return found
        if len(self.unlisted) == 1 and (table := self.unlisted[0]):
            return Value(frozenset({Origin(Column(table.namespace, table.name, name))}))
        return LOST

    def whole(self) -> Value:
        """Return a row as one value."""
        if self.unlisted:
            return mixed([*self.values, LOST]).computed()
        return struct(self.columns, ordered=self.ordered)

    def called(self, names: list[str]) -> "Relation":
        """Give the first columns other names."""
        if not names:
            return self
        if not self.positional or len(names) > len(self.columns):
            return Relation(unlisted=(None,), rows=self.rows)
        renamed = zip(names, self.values, strict=False)
        return replace(self, columns=(*renamed, *self.columns[len(names) :]))

    def only_if(self, condition: Value) -> "Relation":
        """Let a condition decide on every column, and on every member of one."""

        def chosen(value: Value) -> Value:
            members = value.members and value.members.only_if(condition)
            return replace(mixed([value, condition.steering("CONDITIONAL")]), members=members)

        return replace(self, columns=tuple((name, chosen(value)) for name, value in self.columns))

    def with_rows(self, *influences: Value) -> "Relation":
        return replace(self, rows=mixed([self.rows, *influences]))

    @cached_property
    def _by_name(self) -> dict[str, list[Value]]:
        found: dict[str, list[Value]] = {}
        for name, value in self.columns:
            found.setdefault(name.casefold(), []).append(value)
        return found


UNKNOWN = Relation(unlisted=(None,), rows=Value(doubt=Doubt.INDIRECT))


def mixed(values: Iterable[Value]) -> Value:
    values = list(values)
    origins = frozenset[Origin]().union(*(each.origins for each in values))
    return Value(origins, max((each.doubt for each in values), default=Doubt.NONE))


def either(values: list[Value]) -> Value:
    """Return a value that is any of these. Engines match structs by name or by position, so both must fit."""
    structs = [each.members for each in values if each.members and each.members.ordered]
    if len(values) == 1:
        return values[0]
    if not values or len(structs) < len(values) or any(each.names != structs[0].names for each in structs):
        return mixed(values)
    members = (either(list(same)) for same in zip(*(each.values for each in structs), strict=True))
    return replace(mixed(values), members=Relation(tuple(zip(structs[0].names, members, strict=True))))


def struct(members: Iterable[tuple[str, Value]], *, ordered: bool = True) -> Value:
    relation = Relation(tuple(members), ordered)
    whole = mixed(relation.values).computed()
    is_deep = any(each.depth >= _DEEPEST_STRUCT for each in relation.values)
    return whole if is_deep else replace(whole, members=relation)
