"""Reads a file whose columns nobody has declared. Its values keep the types that its format gives them."""

import csv
from collections.abc import Iterator
from decimal import Decimal
from itertools import islice
from typing import Any

from lineage_seeds._csv_rows import HEADER_WITHIN_LINES, SEPARATORS
from lineage_seeds._json_rows import json_objects
from lineage_seeds._rows import BadRow, Number, key_of, shown

_MAX_DEPTH = 50


def untyped_json_rows(text: str) -> Iterator[tuple[int, dict[str, Any]]]:
    for line, members in json_objects(text):
        try:
            yield line, _plain(members, _MAX_DEPTH)
        except ValueError as error:
            raise BadRow(line, str(error)) from None


def _plain(value: Any, depth: int) -> Any:
    if not depth:
        raise ValueError(f"nested deeper than {_MAX_DEPTH} levels.\nFlatten it.")
    if isinstance(value, tuple):
        members = {_plain(key, depth): _plain(member, depth - 1) for key, member in value}
        if len(members) < len(value):
            keys = [key for key, _ in value]
            raise ValueError(f"{shown(max(keys, key=keys.count))} is there twice.\nRemove one of the two.")
        return members
    if isinstance(value, list):
        return [_plain(each, depth - 1) for each in value]
    if isinstance(value, Number):
        return int(value) if value.lstrip("-").isdecimal() and len(value) < 40 else Decimal(value)
    if isinstance(value, float):
        raise ValueError("JSON has no infinite numbers.\nWrite null, or a text.")
    if isinstance(value, str) and value.encode(errors="replace").decode() != value:
        raise ValueError(f"{shown(value)} is not whole text.\nWrite it like \\ud83d\\ude00, in pairs.")
    return value


def csv_headings(text: str) -> list[str]:
    """Return the cells of the first line that has several, or else that of the first line."""
    lines = list(enumerate(islice(text.split("\n", HEADER_WITHIN_LINES), HEADER_WITHIN_LINES), start=1))
    lines = [(number, line) for number, line in lines if key_of(line) and not line.startswith(("# ", "sep="))]
    if not lines:
        raise BadRow(0, "it is empty.\nGive it a header and rows, or JSON objects.")

    def cells(line: str, separator: str) -> list[str]:
        row = next(csv.reader([line[:100_000]], delimiter=separator, skipinitialspace=True))
        return [cell.strip() for cell in row if cell.strip()]

    # A title may have a comma too, but the separator is the one that splits the most lines.
    separator = max(SEPARATORS, key=lambda each: sum(len(cells(line, each)) > 1 for _, line in lines))
    number, line = next((each for each in lines if len(cells(each[1], separator)) > 1), lines[0])
    headings = cells(line, separator)
    if len({key_of(each) for each in headings} - {""}) < len(headings) or not all(
        any(map(str.isalpha, each)) for each in headings
    ):
        raise BadRow(
            number,
            f"{shown(line)} is no header of distinct names.\nAdd or correct it, or declare the columns.",
        )
    return headings
