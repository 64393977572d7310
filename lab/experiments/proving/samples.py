"""This module holds the input of a trial, and what the pipelines made of it."""

import itertools
import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from pathlib import Path
from typing import Any, TypeVar

from lab.core.errors import InputError
from lab.core.store import DOCUMENT, Document, DocumentStore, Store
from lab.definition.text import MIB, read_text
from lab.experiments.proving.changes import members_of
from lab.experiments.proving.effects import Row, flattened

T = TypeVar("T")
MOST_ROWS = 100_000
_LARGEST_SAMPLE_BYTES = 32 * MIB


@dataclass(frozen=True)
class Sample:
    """A sample holds the input's records, each with its place in its store if it came from one."""

    values: Sequence[bytes | None]
    places: Sequence[Any] = ()

    def with_values(self, values: Sequence[bytes | None]) -> "Sample":
        return replace(self, values=values)

    @property
    def documents(self) -> list[Document]:
        return list(itertools.starmap(Document, itertools.zip_longest(self.values, self.places)))


def sample_in_file(path: Path) -> Sample:
    lines = enumerate(read_text(path, limit_bytes=_LARGEST_SAMPLE_BYTES).split("\n"), start=1)
    numbered = _limited(
        ((number, line.strip().encode()) for number, line in lines if line.strip()), str(path)
    )
    for number, value in numbered:
        if members_of(value) is None:
            raise InputError(
                f"{path}, line {number}: this is no JSON object.", "Write one object on each line."
            )
    if not numbered:
        raise InputError(f"{path} is empty.", "Write one JSON object on each line.")
    return Sample([value for _, value in numbered])


def sample_in_dataset(store: DocumentStore[Any], name: str) -> Sample:
    documents = sorted(_limited(store.documents(), name), key=lambda each: each.place)
    return Sample([each.value for each in documents], [each.place for each in documents])


def rows_in(store: Store[Any], name: str) -> list[Row]:
    if not store.exists():
        return []
    if isinstance(store, DocumentStore):
        return _limited((row_of(each.value) for each in store.documents()), name)
    return _limited(map(flattened, store.read()), name)


def row_of(value: bytes | None) -> Row:
    try:
        document = json.loads(value or b"", parse_float=Decimal)
        if isinstance(document, dict):
            return flattened(document)
    except (ArithmeticError, ValueError, RecursionError):
        pass
    return {DOCUMENT: repr(value)}


def _limited(items: Iterable[T], holder: str) -> list[T]:
    taken = list(itertools.islice(items, MOST_ROWS + 1))
    if len(taken) > MOST_ROWS:
        raise InputError(
            f"{holder} has more than {MOST_ROWS:,} rows, the most that `lab prove` compares.",
            "Give it a smaller baseline. A few hundred records are enough.",
        )
    return taken
