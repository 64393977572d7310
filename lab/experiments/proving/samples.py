"""The input of a trial, and what the pipelines made of it."""

import itertools
import json
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from pathlib import Path
from typing import TypeVar

from lab.core.errors import InputError
from lab.definition.text import MIB, read_text
from lab.experiments.proving.changes import members_of
from lab.experiments.proving.effects import Row, flattened
from lab.stores.data import Data
from lab.stores.datasets import Datasets
from lab.stores.topics import Record

T = TypeVar("T")
MOST_ROWS = 100_000
_LARGEST_SAMPLE_BYTES = 32 * MIB
# Stands for the whole of an output's record that is no JSON object.
_WHOLE_VALUE = "(value)"


@dataclass(frozen=True)
class Sample:
    """Each value has its place: its record on a topic, or its object's key in a folder."""

    values: Sequence[bytes | None]
    records: Sequence[Record] = ()
    objects: Sequence[str] = ()

    def with_values(self, values: Sequence[bytes | None]) -> "Sample":
        return replace(self, values=values)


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
    now_ms = int(time.time() * 1000)
    records = [Record(0, place, now_ms, None, value) for place, (_, value) in enumerate(numbered)]
    return Sample([each.value for each in records], records)


def sample_in_dataset(datasets: Datasets, name: str) -> Sample:
    spec = datasets.specs[name]
    if spec.topic:
        records = sorted(_limited(datasets.topics.records(spec.topic), name), key=lambda each: each[:2])
        return Sample([each.value for each in records], records)
    lines = _limited(datasets.objects.keyed_lines(spec.bucket or "", spec.prefix), name)
    return Sample([line for _, line in lines], objects=[key for key, _ in lines])


def feed(datasets: Datasets, name: str, sample: Sample) -> None:
    spec = datasets.specs[name]
    if spec.topic:
        pairs = zip(sample.records, sample.values, strict=True)
        datasets.topics.append(spec.topic, (record._replace(value=value) for record, value in pairs))
        return
    keys = sample.objects or [f"{spec.prefix.strip('/')}/sample.jsonl".lstrip("/")] * len(sample.values)
    for key, lines in itertools.groupby(zip(keys, sample.values, strict=True), key=lambda each: each[0]):
        datasets.objects.put(spec.bucket or "", key, b"".join((line or b"") + b"\n" for _, line in lines))


def rows_in(datasets: Datasets, name: str) -> list[Row]:
    spec, data = datasets.specs[name], Data(datasets)
    if spec.table:
        return _limited(map(flattened, data.rows(name) if datasets.exists(name) else ()), name)
    values = (each.value for each in data.records(name)) if spec.topic else data.lines(name)
    return _limited(map(row_of, values), name)


def row_of(value: bytes | None) -> Row:
    try:
        document = json.loads(value or b"", parse_float=Decimal)
        if isinstance(document, dict):
            return flattened(document)
    except (ArithmeticError, ValueError, RecursionError):
        pass
    return {_WHOLE_VALUE: repr(value)}


def _limited(items: Iterable[T], holder: str) -> list[T]:
    taken = list(itertools.islice(items, MOST_ROWS + 1))
    if len(taken) > MOST_ROWS:
        raise InputError(
            f"{holder} has more than {MOST_ROWS:,} rows, the most that `lab prove` compares.",
            "Give it a smaller baseline. A few hundred records are enough.",
        )
    return taken
