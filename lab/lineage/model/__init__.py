"""The graph, and the fold that makes it from events."""
