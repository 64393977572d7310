"""The `lineage` fixture hands a test this journal, which runs without a lab."""

import os
import shlex
import subprocess
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from lab.lineage.model.sources import Lineage, lineage_of
from lab.testing.assertions import LineageAssertions
from lab.web.capture import Capture

__tracebackhide__ = True


class Journal(LineageAssertions):
    """This is an event journal for one test. Every read first waits until events have stopped arriving."""

    def __init__(self, capture: Capture) -> None:
        self._capture = capture
        self._settled_at: int | None = None

    @property
    def url(self) -> str:
        """Return the value of OPENLINEAGE_URL during the test."""
        return self._capture.url

    def run(
        self,
        *command: str | os.PathLike[str],
        cwd: str | os.PathLike[str] | None = None,
        env: Mapping[str, str] | None = None,
    ) -> subprocess.CompletedProcess[str]:
        """Run a program, which must exit 0. `env` is added to this process's environment."""
        words = [os.fspath(word) for word in command]
        result = subprocess.run(
            words,
            cwd=cwd,
            env=self._capture.environment({**os.environ, **(env or {})}, Path(cwd or "")),
            capture_output=True,
            text=True,
            errors="replace",
        )
        self._settled_at = None
        if result.returncode:
            said = f"{result.stdout}{result.stderr}"
            raise AssertionError(f"`{shlex.join(words)}` exited with {result.returncode}:\n{said}")
        return result

    def events(self) -> list[dict[str, Any]]:
        """Return the OpenLineage events, as they were received."""
        self._settle()
        return list(self._capture.client.events(repaired=False))

    def _lineage(self) -> Lineage:
        self._settle()
        # Left out of the graph, such an event could make a wrong expectation hold.
        for held in self._capture.client.status().held_back:
            raise AssertionError(f"Event {held.sequence} of {held.job} would damage Marquez: {held.reason}.")
        return lineage_of(self._capture.client.events(), store="journal")

    def _settle(self) -> None:
        if self._capture.client.status().events != self._settled_at:
            self._capture.settle()
            self._settled_at = self._capture.client.status().events
