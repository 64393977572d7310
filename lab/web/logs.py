"""Set up the journal's log, in which a client that stalls gets a line and no traceback."""

import asyncio
import errno
import logging
import time

_REPEAT_AFTER_S = 60


class _StalledClients(logging.Filter):
    def __init__(self) -> None:
        super().__init__()
        self._silent_until_s = 0.0

    def filter(self, record: logging.LogRecord) -> bool:
        error = record.exc_info[1] if record.exc_info else None
        if isinstance(error, asyncio.CancelledError):
            # The server has already said how many requests it cut off as it stopped.
            return False
        if isinstance(error, ValueError) and "._start_serving(" in record.getMessage():
            # asyncio tries again to accept the waiting connections, also once the server has stopped.
            return False
        if not (isinstance(error, OSError) and error.errno in (errno.EMFILE, errno.ENFILE)):
            return True
        if time.monotonic() < self._silent_until_s:
            return False
        self._silent_until_s = time.monotonic() + _REPEAT_AFTER_S
        record.msg = "Too many connections are open. New ones wait until some of them close."
        record.args, record.exc_info = (), None
        return True


def log_to_stderr() -> None:
    handler = logging.StreamHandler()
    handler.addFilter(_StalledClients())
    logging.basicConfig(
        level=logging.WARNING, format="%(asctime)s %(levelname)s %(message)s", handlers=[handler]
    )
