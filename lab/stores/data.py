"""What a lab's data checks, and tests, read its datasets through."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, TypeVar

from lab.core.errors import InputError
from lab.definition.lab_file import DatasetSpec
from lab.stores.datasets import Datasets

if TYPE_CHECKING:
    from lab.stores.topics import Record

T = TypeVar("T")


class Data:
    """Reads the datasets of lab.yaml by their short names. Everything streams."""

    def __init__(self, datasets: Datasets, row_counts: dict[str, int] | None = None) -> None:
        self._datasets = datasets
        self._row_counts = {} if row_counts is None else row_counts

    def records(self, name: str) -> "Iterator[Record]":
        """A topic's committed records up to its present end, in order within each partition."""
        topic = self._spec(name, "topic").topic
        return self._counted(name, self._datasets.topics.records(topic or ""))

    def lines(self, name: str) -> Iterator[bytes]:
        """The lines of all objects under a bucket's prefix."""
        spec = self._spec(name, "bucket")
        return self._counted(name, self._datasets.objects.lines(spec.bucket or "", spec.prefix))

    def rows(self, name: str) -> Iterator[dict[str, Any]]:
        """An Iceberg table's rows."""
        table = self._spec(name, "table").table
        return self._counted(name, self._datasets.tables.rows(table or ""))

    def _spec(self, name: str, kind: str) -> DatasetSpec:
        fitting = {each: spec for each, spec in self._datasets.specs.items() if getattr(spec, kind)}
        if name not in fitting:
            raise InputError(
                f"The lab has no {kind} dataset {name!r}.", f"It has: {', '.join(fitting) or 'none'}."
            )
        return fitting[name]

    def _counted(self, name: str, items: Iterator[T]) -> Iterator[T]:
        count = 0
        for item in items:
            count += 1
            yield item
        self._row_counts[name] = count
