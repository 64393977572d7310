"""This package defines contracts, writes one from a graph, and checks a graph against one."""
