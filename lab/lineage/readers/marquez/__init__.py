"""Read lineage through the API of Marquez 0.50. docs/marquez.md says which answer comes from where."""

from lab.lineage.readers.marquez.graph import read_graph
from lab.lineage.readers.marquez.history import read_history
from lab.lineage.readers.marquez.views import column_view, read_events

__all__ = ["column_view", "read_events", "read_graph", "read_history"]
