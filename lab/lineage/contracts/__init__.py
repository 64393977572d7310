"""Contracts: their format, how one is written from a graph, and how a graph is checked against one."""
