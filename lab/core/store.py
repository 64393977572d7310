"""A component implements `Store` to add a kind of dataset to the lab file."""

import itertools
import re
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Generic, NamedTuple, Protocol, TypeVar, runtime_checkable

import msgspec

from lab.core.columns import Columns, Tabular
from lab.core.columns import Mistake as Mistake
from lab.core.errors import ServiceError
from lab.core.rows import Row, arrow_table, as_json, row_in

if TYPE_CHECKING:
    from lab.core.endpoints import Endpoints
    from lab.definition.lab import Lab
    from lab.lineage.model.graph import Dataset, Graph, Name

Spec = TypeVar("Spec", bound=msgspec.Struct)
T = TypeVar("T")

# The values of some rows, by column. A part of a record that is no column has a name in parentheses.
Batch = Mapping[str, Sequence[object]]
BATCH_ROWS = 2000
# The column of a batch that holds whole records as bytes. In a JSON object, its members are the columns.
DOCUMENT = "(value)"
# The column of a batch that holds the names of files, which are no rows.
OBJECT_NAMES = "(object names)"
# How gzip, Zstandard, LZ4, framed Snappy, bzip2, xz, zip and Avro's container begin.
COMPRESSED = re.compile(
    rb"\x1f\x8b\x08|\x28\xb5\x2f\xfd|\x04\x22\x4d\x18|\xff\x06\x00\x00sNaPpY|BZh\d1AY|\xfd7zXZ|PK\x03\x04|Obj\x01"
)


def batched(items: Iterable[T]) -> Iterator[list[T]]:
    remaining = iter(items)
    while batch := list(itertools.islice(remaining, BATCH_ROWS)):
        yield batch


class UnreadableError(ServiceError):
    """The dataset is in a form that the lab cannot read. The cause quotes nothing of its content."""


class Clients:
    """This holds the connections of one command. Each is opened on first use, and shared between threads."""

    def __init__(self, endpoints: "Endpoints") -> None:
        self.endpoints = endpoints
        self._open: dict[object, Any] = {}
        self._locks: dict[object, threading.Lock] = {}

    def get(self, connect: "Callable[[Endpoints], T]") -> T:
        with self._locks.setdefault(connect, threading.Lock()):
            if connect not in self._open:
                self._open[connect] = connect(self.endpoints)
            client: T = self._open[connect]
            return client

    def close(self) -> None:
        while self._open:
            _, client = self._open.popitem()
            if hasattr(client, "close"):
                client.close()


class Store(ABC, Generic[Spec]):
    """The class is a kind of dataset, and an instance is one dataset that a lab file declares."""

    # The key that selects this kind in the lab file, and the model of all its keys.
    key: ClassVar[str]
    model: ClassVar[type[msgspec.Struct]]
    # The method of `lab.testing.Data` that hands out what `read` yields.
    reader: ClassVar[str] = "rows"
    # Whether a key may have several records, of which a later one is read after the earlier ones.
    ordered: ClassVar[bool] = False
    # Whether a `load` that is killed leaves all of its rows or none. If not, the dataset is created anew.
    loads_atomically: ClassVar[bool] = True
    # Whether a dataset from which everything was removed still `exists`.
    exists_when_empty: ClassVar[bool] = True

    def __init__(self, spec: Spec, clients: Clients) -> None:
        self.spec = spec
        self.clients = clients

    @classmethod
    def mistakes(cls, spec: Spec) -> Iterator[Mistake]:
        """Yield what is wrong with the dataset's keys, beyond its model's types and `tabular_mistakes`."""
        return iter(())

    @classmethod
    def warnings(cls, spec: Spec, lab: "Lab") -> Iterator[str]:
        """Yield what `lab up` says before it starts a server, of keys that may keep a job from working."""
        return iter(())

    @classmethod
    def row_mistake(cls, spec: Spec, row: Row) -> tuple[str, str] | None:
        """Return a cause, which names the column, and a remedy if the server would refuse a seed's row."""
        return None

    @classmethod
    def prepare_own_server(cls, clients: Clients) -> None:
        """Create what a server that the lab started needs before it can hold a dataset."""

    @property
    @abstractmethod
    def identity(self) -> str:
        """Return the name under which a home remembers that it created the dataset. It must never change."""

    @abstractmethod
    def is_named(self, name: "Name") -> bool:
        """Tell whether an OpenLineage name stands for this dataset."""

    @abstractmethod
    def exists(self) -> bool: ...

    @abstractmethod
    def create(self, workers: int) -> None:
        """Create the dataset, empty, for jobs that run on so many workers."""

    @abstractmethod
    def delete(self) -> None:
        """Delete the dataset, if it exists."""

    @abstractmethod
    def version(self) -> str:
        """Return a text that changes when the content does. Homes store digests of it."""

    @abstractmethod
    def read(self) -> Iterator[Any]:
        """Stream the content: a dictionary for each row, unless the class has another `reader`."""

    @abstractmethod
    def scan(self) -> Iterator[Batch]:
        """Stream everything in which a text could be kept, or raise UnreadableError."""

    @property
    def columns(self) -> Columns:
        """Return the columns that the lab file declares, which may be none."""
        return self.spec.columns if isinstance(self.spec, Tabular) else {}

    def is_empty(self) -> bool:
        return not any(True for _ in self.read())

    def load(self, rows: Sequence[Row]) -> None:
        """Put a seed's rows into the empty dataset. A store whose model is `Tabular` implements this.

        Each row has every declared column, in their order, as None or as a value of the column's type: bool,
        int, float, Decimal, str, bytes, UUID, date, time, datetime (in UTC for `timestamptz`), dict or list.
        Keys are filled, and unique unless the store is `ordered`. Without declared columns, the rows are as
        the file has them. Raise InputError, with a clause as its cause, if the dataset cannot take the rows.
        """
        raise NotImplementedError

    def arrow(self) -> Any:
        """Return the content as a `pyarrow.Table` for queries, oldest rows first where that is known."""
        return arrow_table(self.read(), self.columns)

    def nodes(self, graph: "Graph") -> "list[Dataset]":
        """Find the dataset in a graph. It is several nodes where emitters disagree on its name."""
        return [each for each in graph.datasets if any(map(self.is_named, (each.id, *each.aliases)))]


class Record(NamedTuple):
    """This is one record of a topic. `timestamp` is in milliseconds.

    Its key and value are bytes or None. Those of an Avro topic are decoded, a record into a dictionary.
    """

    partition: int
    offset: int
    timestamp: int
    key: Any
    value: Any


class Document(NamedTuple):
    """One record, with whatever its store needs to put it back in the same place. Places can be sorted."""

    value: bytes | None
    place: Any = None


class DocumentStore(Store[Spec]):
    """This kind of dataset holds records of bytes, usually JSON.

    `lab prove` can change these and write them back.
    """

    @abstractmethod
    def documents(self) -> Iterator[Document]: ...

    @abstractmethod
    def write(self, documents: Sequence[Document]) -> None:
        """Fill the empty dataset. The store chooses a place for a document that has none."""

    def load(self, rows: Sequence[Row]) -> None:
        self.write([Document(as_json(row)) for row in rows])

    def arrow(self) -> Any:
        return arrow_table((row_in(each.value) for each in self.documents()), self.columns)


@runtime_checkable
class Rebuildable(Protocol):
    """A drill can drop such a store's datasets, and create them again with more columns."""

    @classmethod
    def rebuildable(cls, spec: Any) -> bool:
        """Tell whether the lab file says enough of the dataset to create it again."""

    @classmethod
    def column_mistakes(cls, columns: Mapping[str, str]) -> Iterator[Mistake]: ...

    def recreate(self, further_columns: Mapping[str, str]) -> None:
        """Leave the dataset empty, with nothing of its earlier content in storage."""
