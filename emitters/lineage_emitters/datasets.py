"""A job describes its data with these classes: names, fields, and where each column comes from."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum


class Use(Enum):
    """A use of an input column is OpenLineage's transformation type, subtype and masking flag."""

    IDENTITY = ("DIRECT", "IDENTITY", False)
    TRANSFORMATION = ("DIRECT", "TRANSFORMATION", False)
    HASH = ("DIRECT", "TRANSFORMATION", True)
    AGGREGATION = ("DIRECT", "AGGREGATION", False)
    COUNT = ("DIRECT", "AGGREGATION", True)
    CONDITIONAL = ("INDIRECT", "CONDITIONAL", False)
    FILTER = ("INDIRECT", "FILTER", False)
    GROUP_BY = ("INDIRECT", "GROUP_BY", False)
    JOIN = ("INDIRECT", "JOIN", False)
    SORT = ("INDIRECT", "SORT", False)
    WINDOW = ("INDIRECT", "WINDOW", False)

    @property
    def direct(self) -> bool:
        return self.value[0] == "DIRECT"

    @property
    def masking(self) -> bool:
        return self.value[2]


@dataclass(frozen=True)
class Source:
    """A source is one use of one input column."""

    namespace: str
    name: str
    field: str
    use: Use


@dataclass(frozen=True)
class Dataset:
    """A dataset's `fields` map names to types, and its `aliases` are other (namespace, name) pairs for it."""

    namespace: str
    name: str
    fields: Mapping[str, str] = field(default_factory=dict)
    aliases: tuple[tuple[str, str], ...] = ()

    def __post_init__(self) -> None:
        # One event with such a name makes Marquez answer 500 until its database is wiped.
        for namespace, name in ((self.namespace, self.name), *self.aliases):
            if not namespace.strip() or "," in namespace or not name.strip():
                raise ValueError(
                    f"cannot name a dataset {name!r} in namespace {namespace!r}: "
                    "give both, and no comma in the namespace"
                )

    def used(self, use: Use, *fields: str) -> list[Source]:
        """Give these fields as the sources of an output."""
        for name in fields:
            if name not in self.fields:
                raise ValueError(f"{self.name} has no field {name!r}; it has {', '.join(self.fields)}")
        return [Source(self.namespace, self.name, name, use) for name in fields]


@dataclass(frozen=True)
class Output:
    """An output is a dataset with the sources of each column and, in `rows`, what decides its rows.

    List a constant with no sources. A column that `columns` leaves out is of unknown origin.
    """

    dataset: Dataset
    columns: Mapping[str, list[Source]] = field(default_factory=dict)
    rows: list[Source] = field(default_factory=list)

    def __post_init__(self) -> None:
        if unknown := [name for name in self.columns if name not in self.dataset.fields]:
            raise ValueError(
                f"{self.dataset.name} has no field {unknown[0]!r}; add it to the dataset's fields"
            )


def kafka_topic(bootstrap_servers: str, topic: str, fields: Mapping[str, str] | None = None) -> Dataset:
    """Name a topic after the first bootstrap address, as Flink's listener does."""
    first = bootstrap_servers.replace(";", ",").split(",")[0].strip()
    return Dataset(f"kafka://{first.rpartition('://')[2]}", topic, dict(fields or {}))
