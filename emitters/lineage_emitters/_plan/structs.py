"""This module finds the members of a ROW type, which Flink gives as text or as JSON."""

import re
from collections.abc import Iterator

from lineage_emitters._plan.model import Json

FlinkType = str | Json
# A member's name and its comment may hold any sign.
_TOKEN = re.compile(r"`(?:[^`]|``)*`|'(?:[^']|'')*'|.", re.DOTALL)


def members_of(kind: FlinkType) -> dict[str, FlinkType]:
    """Return each member's type, in order. Any other type than a ROW has no members."""
    if not isinstance(kind, str):
        return {each["name"]: each["fieldType"] for each in kind["fields"]} if kind["type"] == "ROW" else {}
    if not kind.startswith("ROW<`"):
        return {}
    members: list[list[str]] = [[]]
    depth = 0
    for token in _TOKEN.findall(kind[len("ROW<") : kind.rindex(">")]):
        depth += {"<": 1, "(": 1, ">": -1, ")": -1}.get(token, 0)
        if token == "," and depth == 0:
            members.append([])
        elif (members[-1] or token != " ") and token[0] != "'":
            members[-1].append(token)
    return {name[1:-1].replace("``", "`"): "".join(rest).strip() for name, *rest in members}


def nested_fields(name: str, kind: FlinkType) -> Iterator[tuple[str, FlinkType]]:
    """Yield a column with its type, and then its members at any depth as `parent.child`."""
    yield name, kind
    for member, inner in members_of(kind).items():
        yield from nested_fields(f"{name}.{member}", inner)
