"""A scope finds what a column's name means in one query."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import reduce
from typing import NamedTuple

from sqlglot import exp

from lab.lineage.witness.values import LOST, Relation, Value, mixed

Parts = tuple[str, ...]


def parts_of(node: exp.Table | exp.Column) -> Parts:
    return tuple(part.name for part in node.parts)


def folded(parts: Parts) -> Parts:
    return tuple(part.casefold() for part in parts)


def ends_alike(one: Parts, other: Parts) -> bool:
    """Tell whether one name is the other with a schema or a catalog before it."""
    shared = min(len(one), len(other))
    return shared > 0 and folded(one[-shared:]) == folded(other[-shared:])


class Source(NamedTuple):
    name: Parts
    relation: Relation


@dataclass
class Scope:
    """`visible` is what `*` stands for: the sources side by side, where a USING column appears once."""

    query: "Callable[[exp.Expr, Scope], Relation]"
    outer: "Scope | None" = None
    ctes: dict[str, Relation] = field(default_factory=dict)
    sources: list[Source] = field(default_factory=list)
    visible: Relation = field(default_factory=Relation)
    aliases: dict[str, Value] = field(default_factory=dict)
    windows: dict[str, exp.Window] = field(default_factory=dict)

    def inner(self) -> "Scope":
        return Scope(self.query, self, dict(self.ctes))

    def table(self, name: Parts) -> list[Relation]:
        """List the sources of this name in the nearest query that has any."""
        found = [each.relation for each in self.sources if ends_alike(each.name, name)]
        return found or (self.outer.table(name) if self.outer else [])

    def lists(self, name: str) -> bool:
        return bool(self.visible.named(name)) or bool(self.outer and self.outer.lists(name))

    def column(self, parts: Parts) -> Value:
        """Resolve `column`, `table.column` and `schema.table.column`, and a struct's members after them."""
        readings = [
            reduce(Value.member, parts[length + 1 :], relation.column(parts[length]))
            for length in range(1, len(parts))
            for relation in self.table(parts[:length])
            if relation.unlisted or relation.named(parts[length])
        ]
        if not readings or self.lists(parts[0]):
            readings.append(reduce(Value.member, parts[1:], self._bare(parts[0])))
        return readings[0] if len(readings) == 1 else mixed([*readings, LOST])

    def _bare(self, name: str) -> Value:
        if found := self.visible.listed(name):
            return found
        # A name that is no column may be an alias in the same SELECT, a whole row, or an outer column.
        others = [self.aliases[key]] if (key := name.casefold()) in self.aliases else []
        others += [each.relation.whole() for each in self.sources if ends_alike(each.name, (name,))]
        if self.outer and self.outer._may_have(name):
            others.append(self.outer._bare(name))
        if not others:
            return self.visible.column(name)
        return others[0] if len(others) == 1 and not self.visible.unlisted else mixed([*others, LOST])

    def _may_have(self, name: str) -> bool:
        is_here = self.visible.unlisted or self.visible.named(name) or name.casefold() in self.aliases
        return bool(is_here or self.table((name,)) or (self.outer and self.outer._may_have(name)))
