"""This package holds the graph, and the fold that makes it from events."""
