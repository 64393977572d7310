"""The pytest plugin and the public Python API."""

from lab.stores.data import Data

__all__ = ["Data"]
