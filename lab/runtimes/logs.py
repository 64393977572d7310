"""These functions read the end of a log, and keep logs from growing without limit."""

import os
import threading
import time
from contextlib import suppress
from pathlib import Path

_TAIL_BYTES = 4 << 20
_LIMIT_BYTES = 16 << 20
_TRIM_INTERVAL_S = 30


def read_tail(path: Path, since: int = 0) -> str:
    try:
        with path.open("rb") as stream:
            size = stream.seek(0, os.SEEK_END)
            # A log that is shorter than it was has been trimmed meanwhile.
            stream.seek(max(since if since <= size else 0, size - _TAIL_BYTES))
            return stream.read().decode("utf-8", "replace")
    except FileNotFoundError:
        return ""


def log_size(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0


def trim_logs(folder: Path) -> None:
    """Cut each long log down to its end, in place, since its server keeps it open for appending."""
    for path in folder.glob("*.log"):
        with suppress(OSError):
            if log_size(path) > _LIMIT_BYTES:
                with path.open("a+b") as stream:
                    stream.seek(-_TAIL_BYTES, os.SEEK_END)
                    end = stream.read()
                    stream.truncate(0)
                    stream.write(end[end.find(b"\n") + 1 :])


def keep_trimming(folder: Path) -> None:
    """Trim the logs for as long as this process lives."""

    def trim() -> None:
        while True:
            trim_logs(folder)
            time.sleep(_TRIM_INTERVAL_S)

    threading.Thread(target=trim, daemon=True).start()
