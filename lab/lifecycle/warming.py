"""Warm-ups let later starts be quicker. `lab fetch` makes them, or else a process after the first verdict."""

import contextlib
import functools
import os
import signal
import sys
import threading
from dataclasses import replace
from pathlib import Path

from lab.artifacts.pins import digest_of
from lab.core.errors import LabError
from lab.core.progress import Progress
from lab.core.server import WarmUp
from lab.core.steps import Step, run_steps
from lab.definition.settings import read_settings
from lab.lifecycle.home import Home
from lab.lifecycle.preflight import available_memory_mib
from lab.lifecycle.session import Session, open_session
from lab.runtimes.processes import Processes, is_alive
from lab.runtimes.runtime import Runtime
from lab.runtimes.stack import Stack

NAME = "warm-ups"
# Each takes a core, and this much memory.
_AT_ONCE = 2
_MEMORY_MIB = 1200
_LOWEST_PRIORITY = 19


def warm_up(runtime: Runtime, stack: Stack, progress: Progress) -> None:
    """Make the warm-ups that the cache lacks, and wait for them."""
    missing = _missing(runtime, stack)
    slots = threading.Semaphore(min(_AT_ONCE, os.cpu_count() or 1))

    def make(name: str) -> None:
        with slots:
            missing[name].make(runtime, progress)

    if missing:
        progress.say(f"Preparing quicker starts for {', '.join(missing)}, once")
        run_steps({name: Step(functools.partial(make, name)) for name in missing})


def warm_up_later(session: Session) -> None:
    """Leave the missing warm-ups to a process that ends with the lab. The caller holds the home's lock."""
    home, cache = session.home.path, session.runtime.cache.root
    # A CI job's machine is gone before a second start.
    if os.environ.get("CI") or not os.access(cache, os.W_OK) or available_memory_mib() < _MEMORY_MIB:
        return
    missing, processes = list(_missing(session.runtime, session.stack)), _processes(session.home)
    last = processes.records().get(NAME)
    # What has failed is tried again after `lab down`, and not after each edit.
    if not missing or (last and (is_alive(last) or last.launch_digest == digest_of(missing))):
        return
    stop_warming_up(session.home)
    processes.spawn(
        NAME,
        [sys.executable, "-m", __name__, str(home), str(cache)],
        environment=os.environ,
        folder=home,
        log=home / "logs" / f"{NAME}.log",
        launch_digest=digest_of(missing),
    )
    session.context.progress.say("Preparing quicker starts in the background, once")


def stop_warming_up(home: Home) -> None:
    _processes(home).stop([NAME], grace_s=5)


def _processes(home: Home) -> Processes:
    return Processes(home.path / "run" / "background")


def _missing(runtime: Runtime, stack: Stack) -> dict[str, WarmUp]:
    ordered = sorted(stack.warm_ups, key=lambda each: each.name)
    return {each.name: each for each in ordered if each.is_missing(runtime)}


class _Log(Progress):
    def warn(self, message: str) -> None:
        print(message, flush=True)


def _main(home: Path, cache: Path) -> None:
    # As an exception, so that the JVM or container at work is ended and its files are deleted.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    os.nice(_LOWEST_PRIORITY)
    # Linux may share the cores between sessions first, and this process has one of its own.
    with contextlib.suppress(OSError):
        Path("/proc/self/autogroup").write_text(str(_LOWEST_PRIORITY))
    try:
        with open_session(replace(read_settings(), home=home, cache=cache), _Log()) as session:
            for each in _missing(session.runtime, session.stack).values():
                each.make(session.runtime, session.context.progress)
    except LabError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    _main(*map(Path, sys.argv[1:]))
