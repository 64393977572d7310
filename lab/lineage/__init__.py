"""This package reads lineage into a graph, checks it and answers questions on it. It starts no server."""
