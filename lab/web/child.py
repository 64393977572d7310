"""The command of `lab capture` runs as a child that does not outlive an interruption."""

import contextlib
import signal
import subprocess
from collections.abc import Iterator, Mapping, Sequence

import psutil

from lab.core.errors import InputError
from lab.core.waiting import DeadlineError, NotYet, wait_for

_OWN_ENDING_S = 3.0
_GRACE_S = 4.0


@contextlib.contextmanager
def noting_signals() -> Iterator[list[int]]:
    """Collect SIGINT and SIGTERM in a list, so that neither cuts the block short."""
    received: list[int] = []
    earlier = {
        number: signal.signal(number, lambda caught, frame: received.append(caught))
        for number in (signal.SIGINT, signal.SIGTERM)
        if signal.getsignal(number) != signal.SIG_IGN
    }
    try:
        yield received
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)


def run_child(command: Sequence[str], environment: Mapping[str, str], signals: list[int]) -> int:
    """Return the command's exit code. Once `signals` holds one, end it and all that it has started."""
    try:
        # It stays in our process group, so that it can use the terminal.
        child = subprocess.Popen(command, env=environment)
    except OSError as error:
        raise InputError(
            f"Cannot run {command[0]}: {error.strerror}.", "Check the command after `--`."
        ) from None
    while child.returncode is None and not signals:
        with contextlib.suppress(subprocess.TimeoutExpired):
            child.wait(0.1)
    if signals:
        _end(child, environment["OPENLINEAGE_CONFIG"], signals[0])
    return child.wait()


def _end(child: subprocess.Popen[bytes], mark: str, received: int) -> None:
    family = _family(child, mark)
    if received == signal.SIGINT:
        # Ctrl-C has reached them too, and a second signal would cut off the report of an aborted run.
        _await_end(family, _OWN_ENDING_S)
    for stop in (psutil.Process.terminate, psutil.Process.kill):
        family |= _family(child, mark)
        for process in family:
            with contextlib.suppress(psutil.Error):
                stop(process)
        _await_end(family, _GRACE_S)


def _family(child: subprocess.Popen[bytes], mark: str) -> set[psutil.Process]:
    """Those whose parent has ended are known by the settings file, which is this capture's alone."""
    family = {
        process
        for process in psutil.process_iter(["environ"])
        if (process.info["environ"] or {}).get("OPENLINEAGE_CONFIG") == mark
    }
    if child.poll() is None:
        with contextlib.suppress(psutil.Error):
            root = psutil.Process(child.pid)
            family |= {root, *root.children(recursive=True)}
    return family


def _await_end(family: set[psutil.Process], timeout_s: float) -> None:
    def ended() -> None:
        for process in family:
            with contextlib.suppress(psutil.Error):
                if process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                    raise NotYet

    with contextlib.suppress(DeadlineError):
        wait_for("the command to end", ended, timeout_s=timeout_s, interval_s=0.05)
