"""These classes hold a compiled plan as plain data."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

Json = Mapping[str, Any]


class UnsupportedPlan(Exception):
    """The plan holds something whose lineage would have to be guessed."""


@dataclass(frozen=True)
class Table:
    path: list[str]
    """Catalog, database and table; empty for a table made from a descriptor alone."""
    options: dict[str, str]
    """Only the options that name the data, so no password."""
    columns: dict[str, str]
    """Physical columns and their Flink types."""
    metadata: dict[str, list[str]] = field(default_factory=dict)
    """For each metadata key that has a column, that column's name and type."""
    partition_keys: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Node:
    kind: str
    """Flink's class without `StreamExec` or `BatchExec`, such as `GroupAggregate`."""
    inputs: list[int]
    """Positions in `Plan.nodes`."""
    fields: list[str]
    spec: Json
    """The node in Flink's JSON plan."""
    table: Table | None = None


@dataclass(frozen=True)
class Plan:
    nodes: list[Node]
    """Each node comes after its inputs."""
    current_database: list[str]
    problem: str | None = None
    """Why the nodes have no `spec`, if Flink could not write the plan as JSON."""
