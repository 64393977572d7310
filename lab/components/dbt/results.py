"""A dbt pipeline's last run leaves its results in the home, where `lab verify` finds its tests."""

from collections import Counter
from pathlib import Path
from typing import Literal

import msgspec

from lab.core.checks import Check, Status

_STATUSES: dict[str, Status] = {"pass": "passed", "warn": "skipped", "skipped": "skipped"}
_DETAILS = {"warn": "It only warns. ", "skipped": "It did not run, since something before it failed."}


class Outcome(msgspec.Struct, frozen=True):
    """This is how one test ended, in dbt's words."""

    id: str
    name: str
    status: str
    message: str


class Results(msgspec.Struct, frozen=True):
    version: Literal[1]
    run: str
    error: str
    tests: tuple[Outcome, ...]
    # The version that each source had before the build, by its name in SQL.
    sources: dict[str, str]
    # The tables and views that the build has left.
    built: tuple[str, ...] = ()
    # The version that each of them, views aside, had after the build.
    tables: dict[str, str] = {}

    def checks(self, pipeline: str) -> list[Check]:
        """Only a test that ran and found nothing has passed."""
        uses = Counter(each.name for each in self.tests)
        return [
            Check(
                f"test.{pipeline}.{each.name if uses[each.name] == 1 else each.id}",
                _STATUSES.get(each.status, "failed"),
                _DETAILS.get(each.status, "") + each.message,
            )
            for each in self.tests
        ]


def results_file(home: Path, pipeline: str) -> Path:
    return home.absolute() / "results" / f"{pipeline}.json"


def read_results(home: Path, pipeline: str, run_id: str) -> Results | None:
    """Return None unless that run has left whole results."""
    try:
        results = msgspec.json.decode(results_file(home, pipeline).read_bytes(), type=Results)
    except (FileNotFoundError, msgspec.DecodeError):
        return None
    return results if results.run == run_id else None
