"""Reading the end of a log, however long it has grown."""

import os
from pathlib import Path

_TAIL_BYTES = 4 << 20


def read_tail(path: Path, since: int = 0) -> str:
    try:
        with path.open("rb") as stream:
            stream.seek(max(since, stream.seek(0, os.SEEK_END) - _TAIL_BYTES))
            return stream.read().decode("utf-8", "replace")
    except FileNotFoundError:
        return ""


def log_size(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0
