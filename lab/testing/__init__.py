"""The pytest plugin and the public Python API."""
