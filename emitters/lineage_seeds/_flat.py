"""A spreadsheet has a column for each member of a struct, such as `address.city`."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any


def flattened(
    types: Mapping[str, Any], has_heading: Callable[[str], bool], prefix: str = ""
) -> dict[str, Any]:
    """Put its members in the place of each struct that the file has only in that form."""
    flat: dict[str, Any] = {}
    for name, kind in types.items():
        whole = f"{prefix}{name}"
        members = {}
        if isinstance(kind, Mapping) and not has_heading(whole):
            members = flattened(kind, has_heading, f"{whole}.")
        flat |= members if any(map(has_heading, members)) else {whole: kind}
    return flat


def gathered(
    values: Mapping[str, Any], types: Mapping[str, Any], prefix: str = ""
) -> Iterator[tuple[str, Any]]:
    """Undo `flattened` for a row. A struct whose cells are all empty is null."""
    for name, kind in types.items():
        if (whole := f"{prefix}{name}") in values:
            yield name, values[whole]
        else:
            members = dict(gathered(values, kind, f"{whole}."))
            yield name, members if any(each is not None for each in members.values()) else None
