"""Run steps side by side, each as soon as those that it needs are done."""

import json
import os
import queue
import sysconfig
import threading
import time
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from pathlib import Path

_WATCH_INTERVAL_S = 0.5
# Not for users: a file in which the benchmark has each step's end noted.
TRACE_VARIABLE = "LAB_INTERNAL_STEP_TRACE"


@dataclass(frozen=True)
class Step:
    """An action, and the names of the steps that must be done before it."""

    action: Callable[[], object]
    needs: Collection[str] = ()


def run_steps(steps: Mapping[str, Step], watch: Callable[[], None] | None = None) -> None:
    """Raise the first failure at once, be it a step's or `watch`'s, which is called all the while.

    Steps that are under way then are left to the caller, who must end the processes that they wait for.
    """
    for name, step in steps.items():
        if unknown := set(step.needs) - steps.keys():
            raise ValueError(f"The step {name} needs steps that do not exist: {sorted(unknown)}")
    # Python 3.11 fills this table on first use, without a lock: a second thread would read it half empty.
    sysconfig.get_config_vars()
    outcomes: queue.SimpleQueue[tuple[str, BaseException | None]] = queue.SimpleQueue()

    def perform(name: str) -> None:
        try:
            steps[name].action()
        except BaseException as error:  # noqa: BLE001 - raised again in the caller's thread
            outcomes.put((name, error))
        else:
            outcomes.put((name, None))

    unstarted, unfinished = dict(steps), set(steps)
    while unfinished:
        for name in [name for name, step in unstarted.items() if unfinished.isdisjoint(step.needs)]:
            del unstarted[name]
            threading.Thread(target=perform, args=(name,), name=name, daemon=True).start()
        if len(unstarted) == len(unfinished):
            raise ValueError(f"These steps wait for each other: {sorted(unstarted)}")
        try:
            name, error = outcomes.get(timeout=_WATCH_INTERVAL_S)
        except queue.Empty:
            if watch:
                watch()
            continue
        if error:
            # A dead server explains a failed step better than the step's own error does.
            if watch:
                watch()
            raise error
        unfinished.remove(name)
        if trace := os.environ.get(TRACE_VARIABLE):
            with Path(trace).open("a") as lines:
                print(json.dumps([name, time.time(), list(steps[name].needs)]), file=lines)
