"""Marquez, the lineage server."""
