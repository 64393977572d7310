"""The integration's parser matches the branches of a union by their columns' names, and SQL by position."""

import re

_TEXT = re.compile(r"""--[^\n]*|/\*.*?\*/|(?:'[^']*')+|"[^"]*\"""", re.DOTALL)
_INNERMOST = re.compile(r"[(\[]([^()\[\]]*)[)\]]")
_OPERATOR = re.compile(r"\b(?:union|intersect)\b", re.IGNORECASE)
_FLAGS = re.IGNORECASE | re.DOTALL
_LIST = re.compile(
    r"\bselect\s+(?:all\b|distinct\b(?:\s+on\s+\w+)?)?(.*?)(?:\b(?:from|where|order|limit)\b|$)", _FLAGS
)
_CONSTANT = re.compile(r"(?:null|true|false|-?[\d.]+)(?:\s*::\s*\w+)?", _FLAGS)
# A column, or anything before an alias.
_NAMED = re.compile(r"(?:(?:\w+\.)*|.*\bas\s+|[\w.]+\s+)([^\W\d]\w*)", _FLAGS)
_GROUP = "_group_"
# A constant that has no name has no source to lose.
_ANY = ""


def has_unlike_branches(sql: str) -> bool:
    """Tell whether a union's branches may not have the same names in the same order."""
    sql = "(" + re.sub(r"\bdistinct\s+from\b", "=", _TEXT.sub(_word, sql), flags=_FLAGS) + ")"
    # The names that each pair of brackets yields, by the word that takes its place.
    groups: dict[str, list[str | None]] = {}
    while found := _INNERMOST.search(sql):
        first, *others = (_names(each, groups) for each in _OPERATOR.split(found[1]))
        if not all(_agree(first, each) for each in others):
            return True
        word = f"{_GROUP}{len(groups)}"
        groups[word] = first
        sql = f"{sql[: found.start()]} {word} {sql[found.end() :]}"
    return False


def _word(found: re.Match[str]) -> str:
    """Turn a comment into a space, a text into a constant, and a quoted name into a plain one."""
    if found[0].startswith('"'):
        return _spelled(found[0][1:-1])
    return " null " if found[0].startswith("'") else " "


def _spelled(name: str) -> str:
    is_plain = re.fullmatch(r"\w+", name) and not re.fullmatch("from|where|order|limit", name, _FLAGS)
    return name if is_plain else f"_{name.encode().hex()}"


def _names(branch: str, groups: dict[str, list[str | None]]) -> list[str | None]:
    if not (listed := _LIST.search(branch)):
        inner = [word for word in branch.split() if word in groups]
        return groups[inner[-1]] if inner else [None]
    return [_name(each.strip()) for each in listed[1].split(",")]


def _name(item: str) -> str | None:
    if _CONSTANT.fullmatch(item):
        return _ANY
    named = _NAMED.fullmatch(item)
    return named[1] if named and not named[1].startswith(_GROUP) else None


def _agree(first: list[str | None], other: list[str | None]) -> bool:
    pairs = zip(first, other, strict=False)
    return len(first) == len(other) and all(two == _ANY or (one and one == two) for one, two in pairs)
