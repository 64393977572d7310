"""lineage-lab runs a real data stack, and asserts its OpenLineage graph and its data."""

__version__ = "0.1.0"
