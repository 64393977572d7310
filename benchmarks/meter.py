"""CPU time and memory of all the processes of one lab, sampled while it works."""

import contextlib
import itertools
import json
import threading
import time
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import Self

import psutil

_CPU_INTERVAL_S = 0.25
# Reading a JVM's proportional memory takes about 10 ms, so it is not done at every sample.
_MEMORY_EVERY = 6
_MIB = 1 << 20


def lab_processes(home: Path, known: Mapping[psutil.Process, str]) -> dict[psutil.Process, str]:
    """Name each process after the nearest of itself and its ancestors that is recorded in the home, or known.

    Passing the last answer as `known` keeps track of a process whose parent or record has gone.
    """
    roots = {process.pid: name for process, name in known.items() if process.is_running()}
    for record in home.glob("run/*/*.json"):
        # Not every file there need be a process's record.
        with contextlib.suppress(FileNotFoundError, ValueError, LookupError, TypeError):
            roots[json.loads(record.read_bytes())["pid"]] = record.stem
    parents = {each.pid: each.info["ppid"] for each in psutil.process_iter(["ppid"])}
    found = {}
    for pid in parents:
        ancestor = pid
        while ancestor and ancestor not in roots:
            ancestor = parents.get(ancestor, 0)
        if ancestor:
            with contextlib.suppress(psutil.Error):
                found[psutil.Process(pid)] = roots[ancestor]
    return found


def memory_mib(processes: Mapping[psutil.Process, str]) -> dict[str, float]:
    totals: dict[str, float] = defaultdict(float)
    for process, name in processes.items():
        with contextlib.suppress(psutil.Error):
            usage = process.memory_full_info()
            totals[name] += getattr(usage, "pss", usage.uss) / _MIB
    return totals


def cpu_seconds_a_minute(home: Path, window_s: float) -> dict[str, float]:
    """Watch a running lab. Children that have ended count too, since some live too briefly to be seen."""
    processes: dict[psutil.Process, str] = {}

    def so_far() -> dict[str, float]:
        processes.update(lab_processes(home, processes))
        totals: dict[str, float] = defaultdict(float)
        for process, name in processes.items():
            with contextlib.suppress(psutil.Error):
                totals[name] += sum(process.cpu_times()[:4])
        return totals

    before, began = so_far(), time.monotonic()
    most = before.copy()
    while (left_s := began + window_s - time.monotonic()) > 0:
        time.sleep(min(left_s, 1))
        # The most, since a recorded process that ends takes its total with it.
        most |= {name: max(seconds, most.get(name, 0)) for name, seconds in so_far().items()}
    minutes = (time.monotonic() - began) / 60
    return {name: (seconds - before.get(name, 0)) / minutes for name, seconds in most.items()}


class Meter:
    """Processes are known by the home's own records; what else descends from `root` is the orchestrator."""

    def __init__(self, home: Path, root: int) -> None:
        self._home, self._processes = home, {psutil.Process(root): "orchestrator"}
        self._cpu: dict[psutil.Process, tuple[str, float]] = {}
        self._done = threading.Event()
        self._thread = threading.Thread(target=self._sample_until_done)
        self.began = time.monotonic()
        self.peak_mib: dict[str, float] = defaultdict(float)
        # Seconds since the start, with the CPU seconds so far and the memory in use.
        self.timeline: list[tuple[float, float, float]] = []

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *error: object) -> None:
        self._done.set()
        self._thread.join()

    @property
    def cpu_seconds(self) -> dict[str, float]:
        totals: dict[str, float] = defaultdict(float)
        for name, seconds in self._cpu.values():
            totals[name] += seconds
        return totals

    def _sample_until_done(self) -> None:
        for number in itertools.count():
            # The last sample is a whole one, for what the command started just before it ended.
            is_last = self._done.wait(_CPU_INTERVAL_S)
            self._sample(with_memory=is_last or number % _MEMORY_EVERY == 0)
            if is_last:
                return

    def _sample(self, *, with_memory: bool) -> None:
        self._processes = lab_processes(self._home, self._processes)
        for process, name in self._processes.items():
            with contextlib.suppress(psutil.Error):
                self._cpu[process] = name, sum(process.cpu_times()[:2])
        memory = memory_mib(self._processes) if with_memory else {}
        for name, mib in memory.items():
            self.peak_mib[name] = max(self.peak_mib[name], mib)
        in_use_mib = sum(memory.values()) if with_memory else self.timeline[-1][2]
        self.timeline.append((time.monotonic() - self.began, sum(self.cpu_seconds.values()), in_use_mib))
