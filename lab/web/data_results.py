"""A lab's last data checks reach its page through a file, since not all of them are about a dataset."""

from pathlib import Path
from typing import Literal

import msgspec

from lab.core.checks import Check
from lab.lineage.model.graph import Name

RESULTS_FILE = "data-checks.json"


class DataResults(msgspec.Struct, frozen=True):
    version: Literal[1] = 1
    # When the checks began, and how many events the journal had then.
    time_s: float = 0
    events: int = 0
    # Each with the dataset that it is about.
    checks: tuple[tuple[Check, Name | None], ...] = ()
    rows: tuple[tuple[Name, int], ...] = ()
    # Whether a command may have changed the data since. A job need not send events.
    outdated: bool = False


def read_results(path: Path) -> DataResults | None:
    """Return None for a lab without data checks. What cannot be read counts as not checked."""
    try:
        return msgspec.json.decode(path.read_bytes(), type=DataResults)
    except FileNotFoundError:
        return None
    except (OSError, msgspec.DecodeError, UnicodeError):
        return DataResults(outdated=True)
