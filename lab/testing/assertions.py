"""A whole lab and the journal alone share these questions and assertions."""

import contextlib
import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from pathlib import Path

from lab.core.errors import InputError
from lab.core.waiting import DeadlineError, NotYet, wait_for
from lab.lineage.contracts.contract import load_contract
from lab.lineage.contracts.verification import check_contract
from lab.lineage.model.graph import Graph
from lab.lineage.model.sources import Lineage
from lab.testing.differences import column_differences, edge_differences, failed_checks

# pytest then shows a failure at the test's own line.
__tracebackhide__ = True


class LineageAssertions(ABC):
    """These are assertions about a graph. Jobs, datasets and columns are named as for `lab trace`."""

    # How long an assertion that fails is tried again, for events that are still on their way.
    _patience_s = 0.0

    @abstractmethod
    def _lineage(self) -> Lineage: ...

    def graph(self) -> Graph:
        """Return the present graph, with the fields of `lab graph --format json`."""
        return self._lineage().graph

    def assert_edges(self, job: str, *, inputs: Sequence[str] = (), outputs: Sequence[str] = ()) -> None:
        """Assert that the job reads and writes exactly these datasets. A `*` must match one job."""
        self._assert(lambda lineage: edge_differences(lineage.index, job, inputs, outputs))

    def assert_column(self, column: str, sources: Sequence[str], *, masked: bool | None = None) -> None:
        """Assert that the column has exactly these direct sources: with `masked`, all masked or none."""
        self._assert(lambda lineage: column_differences(lineage.index, column, sources, masked))

    def assert_contract(self, contract: str | os.PathLike[str]) -> None:
        """Assert that the graph meets the contract in that file."""
        rules, heading = load_contract(Path(contract)), f"The lineage breaks {os.fspath(contract)}"
        self._assert(lambda lineage: failed_checks(heading, check_contract(rules, lineage)))

    def _assert(self, differences: Callable[[Lineage], str]) -> None:
        problem = ""

        def attempt() -> None:
            nonlocal problem
            lineage = self._lineage()
            try:
                problem = differences(lineage)
            except InputError as unknown_name:
                problem = str(unknown_name)
            if problem:
                raise NotYet

        with contextlib.suppress(DeadlineError):
            return wait_for("the assertion to hold", attempt, timeout_s=self._patience_s, interval_s=0.5)
        raise AssertionError(problem or "The lineage could not be read in time.")
