"""This module holds the input of a trial, and what the pipelines made of it."""

import itertools
import json
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from decimal import Decimal
from pathlib import Path
from typing import Any, TypeVar

from lab.core.columns import Tabular
from lab.core.errors import InputError
from lab.core.rows import arrow_table, arrow_type, as_json, row_in
from lab.core.store import DOCUMENT, Document, DocumentStore, Record, Store, UnreadableError
from lab.definition.proving import Change
from lab.definition.text import MIB, read_text
from lab.experiments.proving.changes import changed, members_of
from lab.experiments.proving.effects import Row, flattened

T = TypeVar("T")
MOST_ROWS = 100_000
_LARGEST_SAMPLE_BYTES = 32 * MIB


@dataclass(frozen=True)
class Sample:
    """A sample holds a source's records as JSON, each with its place in its store if it came from one."""

    values: Sequence[bytes | None]
    places: Sequence[Any] = ()
    # What the lab file says of the dataset.
    spec: Tabular = field(default_factory=Tabular)
    is_table: bool = False

    def with_values(self, values: Sequence[bytes | None]) -> "Sample":
        return replace(self, values=values)

    def with_change(self, column: str, change: Change) -> "Sample":
        places = self.places
        if column in self.spec.key and places and isinstance(places[0], Record):
            keys = changed([each.key for each in places], column, change)
            places = [each._replace(key=key) for each, key in zip(places, keys, strict=True)]
        return replace(self, values=changed(self.values, column, change), places=places)

    def fits(self, column: str) -> bool:
        """Tell whether a column's values are all of its declared type, if it has one."""
        name = column if column in self.spec.columns else column.partition(".")[0]
        if name not in self.spec.columns:
            return True
        kind = self.spec.columns[name]
        table = arrow_table(({name: row_in(each).get(name)} for each in self.values), {name: kind})
        lacks_key = self.is_table and name in self.spec.key and table[name].null_count
        return bool(table.schema.field(name).type == arrow_type(kind)) and not lacks_key

    def misfit(self) -> str | None:
        """Say why the records are no rows of their table, if they are not."""
        column = next((each for each in self.spec.columns if self.is_table and not self.fits(each)), None)
        return column and f"the values of {column} are not all of its declared type"

    def rows(self) -> list[Row]:
        """Return the rows as `rows_in` would read them from the dataset."""
        return list(map(flattened, self._typed()) if self.is_table else map(row_of, self.values))

    def put_into(self, store: Store[Any]) -> None:
        if isinstance(store, DocumentStore):
            store.write(list(itertools.starmap(Document, itertools.zip_longest(self.values, self.places))))
        elif self.values:
            store.load(self._typed())

    def _typed(self) -> list[dict[str, Any]]:
        columns = self.spec.columns
        return list(arrow_table(map(row_in, self.values), columns).select(list(columns)).to_pylist())


def sample_of(kind: type[Store[Any]], spec: object, sample: Sample) -> Sample:
    declared = spec if isinstance(spec, Tabular) else Tabular()
    return replace(sample, spec=declared, is_table=not issubclass(kind, DocumentStore))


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


def sample_in_dataset(store: Store[Any], name: str) -> Sample:
    if isinstance(store, DocumentStore):
        documents = sorted(_limited(store.documents(), name), key=lambda each: each.place)
        sample = Sample([each.value for each in documents], [each.place for each in documents])
    else:
        sample = Sample(_limited(map(as_json, store.read()), name))
    return sample_of(type(store), store.spec, sample)


def why_fixed(store: Store[Any], sample: Sample) -> str | None:
    """Say why the lab could not put a source's records back, changed."""
    if sample.is_table and not store.columns:
        return "it has no `columns`, so the lab cannot create it again"
    if not any(map(members_of, sample.values)):
        return "it holds no JSON objects"
    if not sample.is_table and any(isinstance(getattr(each, "value", None), dict) for each in store.read()):
        rows = [row_in(each) for each in sample.values]
        if any(not row or row.keys() - store.columns.keys() for row in rows):
            return "its records are not all rows of its `columns`"
    return sample.misfit()


def rows_in(store: Store[Any], name: str) -> list[Row]:
    if not store.exists():
        return []
    if not isinstance(store, DocumentStore):
        return _limited(map(flattened, store.read()), name)
    if not store.ordered and not any(members_of(each.value) for each in store.documents()):
        # A folder of Parquet or CSV. Lines of any other text are compared whole.
        with suppress(UnreadableError):
            return _limited(map(flattened, store.arrow().slice(0, MOST_ROWS + 1).to_pylist()), name)
    return _limited((row_of(each.value) for each in store.documents()), name)


def stated_key(store: Store[Any]) -> tuple[str, ...]:
    """Return the dataset's `key`, or else the members of its first record's key."""
    if isinstance(store.spec, Tabular) and store.spec.key:
        return store.spec.key
    key = getattr(next(store.read(), None), "key", None) if store.ordered else None
    return tuple(key if isinstance(key, dict) else members_of(key) or () if isinstance(key, bytes) else ())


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
