"""This package holds the pytest plugin and the public Python API.

pytest imports this package in every run, so each name is loaded only when it is asked for.
"""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from lab.core.checks import Check, Verdict
    from lab.core.datasets import Data
    from lab.lineage.model.graph import Graph
    from lab.testing.journal import Journal
    from lab.testing.whole_lab import Lab

__all__ = ["Check", "Data", "Graph", "Journal", "Lab", "Verdict"]

_MODULES = {
    "Check": "lab.core.checks",
    "Data": "lab.core.datasets",
    "Graph": "lab.lineage.model.graph",
    "Journal": "lab.testing.journal",
    "Lab": "lab.testing.whole_lab",
    "Verdict": "lab.core.checks",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(importlib.import_module(_MODULES[name]), name)
