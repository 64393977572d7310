"""This component runs Marquez, the lineage server."""
