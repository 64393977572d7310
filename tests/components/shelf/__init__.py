"""Shelf, a toy server that keeps texts by name. docs/components.md uses it as its example."""
