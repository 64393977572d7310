"""These classes reach the datasets that a lab file declares, whichever store each is in."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from lab.core.errors import InputError, ServiceError
from lab.core.query import first_or_last_rows, run_query
from lab.core.store import Clients, Record, Store

if TYPE_CHECKING:
    from lab.core.endpoints import Endpoints
    from lab.definition.lab import Lab

_MOST_KEPT_BYTES = 64 * 2**20


class Datasets(dict[str, Store[Any]]):
    """A lab's datasets by their short names, with the connections that they share."""

    def __init__(self, lab: "Lab", endpoints: "Endpoints") -> None:
        self.clients = Clients(endpoints)
        for name, spec in lab.file.datasets.items():
            self[name] = lab.store_of(name)(spec, self.clients)

    def close(self) -> None:
        self.clients.close()


class Data:
    """Reads the datasets of lab.yaml by their short names. All but `query` and `peek` stream."""

    def __init__(self, datasets: Datasets, row_counts: dict[str, int] | None = None) -> None:
        self._datasets = datasets
        self._row_counts = {} if row_counts is None else row_counts

    def records(self, name: str) -> Iterator[Record]:
        """Yield a topic's committed records up to its present end, in order within each partition."""
        return self._read(name, "records", "topic")

    def lines(self, name: str) -> Iterator[bytes]:
        """Yield the lines of all objects under a bucket's prefix."""
        return self._read(name, "lines", "bucket")

    def rows(self, name: str) -> Iterator[dict[str, Any]]:
        """Yield a table's rows."""
        return self._read(name, "rows", "table")

    def query(self, sql: str, parameters: Sequence[object] = ()) -> list[dict[str, Any]]:
        """Return the rows of a query, as `lab query` runs it. Each `?` takes the next of the parameters."""
        return run_query(sql, self._datasets, self._arrow, parameters).rows

    def peek(self, name: str, limit: int = 10, *, last: bool = False) -> list[dict[str, Any]]:
        """Return the first or last rows of a dataset of any kind, as `lab peek` shows them."""
        return first_or_last_rows(name, self._datasets, self._arrow, limit, last=last).rows

    def _arrow(self, name: str) -> Any:
        table = self._load(name)
        self._row_counts[name] = table.num_rows
        return table

    def _load(self, name: str) -> Any:
        return self._datasets[name].arrow()

    def _read(self, name: str, reader: str, kind: str) -> Iterator[Any]:
        fitting = [each for each, store in self._datasets.items() if store.reader == reader]
        if name not in fitting:
            raise InputError(
                f"The lab has no {kind} dataset {name!r}.", f"It has: {', '.join(fitting) or 'none'}."
            )
        return self._counted(name, self._datasets[name].read())

    def _counted(self, name: str, items: Iterator[Any]) -> Iterator[Any]:
        count = 0
        for item in items:
            count += 1
            yield item
        self._row_counts[name] = count


class AttemptData(Data):
    """Serves one attempt at the checks, whose queries share each dataset until its version changes.

    It must not outlive the attempt, since a topic that is created anew can get the same version again.
    """

    def __init__(self, datasets: Datasets, row_counts: dict[str, int]) -> None:
        super().__init__(datasets, row_counts)
        self._kept: dict[str, tuple[str, Any]] = {}

    def _load(self, name: str) -> Any:
        try:
            # Before the content, so that a change during the read makes the next query read again.
            version = self._datasets[name].version()
        except ServiceError:
            # Reading tells a dataset that cannot be read from a server that has failed.
            return super()._load(name)
        kept = self._kept.pop(name, None)
        table = kept[1] if kept and kept[0] == version else super()._load(name)
        if table.nbytes + sum(each.nbytes for _, each in self._kept.values()) <= _MOST_KEPT_BYTES:
            self._kept[name] = version, table
        return table
