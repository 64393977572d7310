"""Read lineage through the API of Marquez 0.50."""

from lab.lineage.readers.marquez.reader import read_graph
from lab.lineage.readers.marquez.views import column_view, read_events

__all__ = ["column_view", "read_events", "read_graph"]
