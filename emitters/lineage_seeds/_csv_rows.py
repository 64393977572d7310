"""Splits CSV or TSV into rows. The separator is the one that splits some line into the columns' names."""

import csv
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

from lineage_seeds._columns import Columns
from lineage_seeds._rows import BadRow, Cells, Warn, shown

SEPARATORS = ",;\t|"
HEADER_WITHIN_LINES = 50

_LINE = re.compile(r"[^\n]*\n|[^\n]+")
_FORCED_TEXT = re.compile(r'="(.*)"')  # How exports keep a spreadsheet from dropping leading zeros.
_TOTAL = re.compile(r"(grand |sub)?(totals?|sum|summe|gesamt)\b", re.IGNORECASE)
_RULE = re.compile(r"[-=+:| ]*")


def csv_rows(text: str, columns: Columns, warn: Warn) -> Iterator[Cells]:
    header_line, separator, headings = _header(text, columns)
    places = columns.places(headings, header_line, needed=columns.types)
    columns.warn_of_extras(headings, warn)
    width = max(place for place, heading in enumerate(headings) if heading.strip()) + 1
    header_cells = [headings[place].strip() for place in places.values()]
    note: tuple[int, str] | None = None
    text, quoting = _quoting(text, header_line, separator)
    for line, cells in _split(text, header_line, separator, quoting):
        filled = [cell for cell in cells if cell]
        if _RULE.fullmatch("".join(filled)):
            continue
        row = {name: cells[place] if place < len(cells) else "" for name, place in places.items()}
        if list(row.values()) == header_cells:
            continue
        is_short = len(cells) <= max(places.values())
        # Only a line that could not be a row anyway is taken for a comment, a total or a note.
        if is_short or not all(row[name] for name in columns.required):
            if filled[0].startswith("# ") or (len(filled) < 4 and _TOTAL.match(filled[0])):
                warn(f"line {line} is no row, and was left out: {shown(filled[0])}")
                continue
            if len(filled) == 1 and " " in filled[0]:
                note = note or (line, filled[0])
                continue
        if note:
            raise BadRow(note[0], f"{shown(note[1])} is not a row.\nCorrect it, or take it out.")
        if any(cells[width:]) or is_short:
            raise BadRow(
                line,
                f"{len(cells)} cells, but the header on line {header_line} has {width}.\n"
                f"Complete the row, and put quotes around any cell that holds {separator!r}.",
            )
        yield line, row
    if note:
        warn(f"the text from line {note[0]} on is no row, and was left out: {shown(note[1])}")


def _lines(text: str) -> Iterator[str]:
    return (found[0] for found in _LINE.finditer(text))


def _header(text: str, columns: Columns) -> tuple[int, str, list[str]]:
    best: tuple[int, str, list[str]] | None = None
    most = 0
    for number, line in enumerate(islice(_lines(text), HEADER_WITHIN_LINES), start=1):
        for separator in SEPARATORS:
            cells = next(csv.reader([line[:100_000]], delimiter=separator, skipinitialspace=True))
            if (known := len({columns.named(cell) for cell in cells} - {None})) > most:
                best, most = (number, separator, cells), known
    if best:
        return best
    if not text.strip():
        raise BadRow(0, f"it is empty.\n{columns.needed}")
    raise BadRow(1, f"no header in the first {HEADER_WITHIN_LINES} lines.\nAdd one. {columns.needed}")


def _quoting(text: str, header_line: int, separator: str) -> tuple[str, dict[str, Any]]:
    """Return the first way of quoting under which the whole file parses, and the text to parse with it."""
    if '"' not in text:
        return text, {}
    unpadded = re.sub(rf'(?m)" +(?={re.escape(separator)}|$)', '"', text)
    ways: list[tuple[str, dict[str, Any]]] = [(text, {}), (unpadded, {})]
    if '\\"' in text:
        ways.append((text, {"escapechar": "\\"}))
    if separator == "\t":  # Plain TSV has no quoting, so a cell may begin with a quotation mark.
        ways.append((text, {"quoting": csv.QUOTE_NONE}))
    for variant, quoting in ways:
        try:
            for _ in _split(variant, header_line, separator, quoting):
                pass
        except BadRow:
            continue
        return variant, quoting
    return text, {}


def _split(
    text: str, header_line: int, separator: str, quoting: dict[str, Any]
) -> Iterator[tuple[int, list[str]]]:
    lines = islice(_lines(text), header_line, None)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True, **quoting)
    line = header_line + 1
    try:
        for cells in reader:
            yield line, [_plain(cell) for cell in cells]
            line = header_line + reader.line_num + 1
    except csv.Error as error:
        raise BadRow(
            line,
            f'a quoted cell does not end well ({error}).\nClose its quotes, and write a " inside it as "".',
        ) from None


def _plain(cell: str) -> str:
    cell = cell.strip()
    forced = cell.startswith("=") and _FORCED_TEXT.fullmatch(cell)
    return forced[1] if forced else cell


def has_heading(text: str, name: str) -> bool:
    """Tell whether a line that could be the header has a cell that names this column."""
    try:
        _header(text, Columns({name: "string"}, ()))
    except BadRow:
        return False
    return True
