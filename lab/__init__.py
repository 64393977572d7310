"""lineage-lab: a real data stack whose OpenLineage graph is asserted, not eyeballed."""

__version__ = "0.1.0"
