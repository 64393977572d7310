"""Rename rules fold dated and temporary names into one."""

import re
from collections.abc import Sequence

import msgspec

from lab.lineage.model.graph import Name


class Rename(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Whatever the regular expression `match` finds in a name or a namespace is replaced by `to`."""

    match: str
    to: str

    def __post_init__(self) -> None:
        try:
            re.compile(self.match).sub(self.to, "")
        except (re.error, IndexError, OverflowError, RecursionError) as error:
            raise ValueError(f"cannot replace '{self.match}' by '{self.to}': {error}") from None


def renamed(name: Name, rules: Sequence[Rename]) -> Name:
    for rule in rules:
        namespace, own = (re.sub(rule.match, rule.to, part) for part in (name.namespace, name.name))
        name = Name(namespace, own or name.name)
    return name
