"""A query's result is written as a table for people, as CSV or as JSON."""

import csv
import io
import math
import unicodedata
from decimal import Decimal

import msgspec

from lab.core.query import Result
from lab.core.rows import as_json
from lab.lineage.wording import count

_WIDEST_CELL = 80


def result_table(result: Result) -> str:
    """Cut long cells, and spell control characters out, so that no value can pass for a row or a command."""
    columns = []
    for name in result.columns:
        values = [row[name] for row in result.rows]
        cells = [_printable(name), *("NULL" if each is None else _printable(_text(each)) for each in values)]
        width = max(map(_width, cells))
        numeric = any(type(each) in (int, float, Decimal) for each in values)
        cells.insert(1, "-" * width)
        gaps = (" " * (width - _width(cell)) for cell in cells)
        columns.append([gap + cell if numeric else cell + gap for gap, cell in zip(gaps, cells, strict=True)])
    lines = ["  ".join(cells).rstrip() for cells in zip(*columns, strict=True)]
    return "\n".join([*lines, f"({count(len(result.rows), 'row')})", ""])


def result_csv(result: Result) -> str:
    stream = io.StringIO()
    writer = csv.writer(stream)
    writer.writerow(result.columns)
    writer.writerows(["" if each is None else _text(each) for each in row.values()] for row in result.rows)
    return stream.getvalue()


def result_json(result: Result) -> str:
    columns = [{"name": name, "type": kind} for name, kind in result.columns.items()]
    document = {"version": 1, "columns": columns, "rows": _finite(result.rows)}
    return f"{msgspec.json.format(as_json(document)).decode()}\n"


def _finite(value: object) -> object:
    """JSON has no number for NaN and the infinities, and null would hide them."""
    if isinstance(value, dict):
        return {key if isinstance(key, str) else _text(key): _finite(each) for key, each in value.items()}
    if isinstance(value, list):
        return list(map(_finite, value))
    return str(value) if isinstance(value, float) and not math.isfinite(value) else value


def _text(value: object) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, Decimal):
        return f"{value:f}"
    encoded = as_json(_finite(value))
    return msgspec.json.decode(encoded, type=str) if encoded.startswith(b'"') else encoded.decode()


def _printable(text: str) -> str:
    cut = text if len(text) <= _WIDEST_CELL else f"{text[: _WIDEST_CELL - 1]}…"
    return (
        cut
        if cut.isprintable()
        else "".join(each if each.isprintable() else repr(each)[1:-1] for each in cut)
    )


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    return sum(
        0 if unicodedata.combining(each) else 1 + (unicodedata.east_asian_width(each) in "WF")
        for each in text
    )
