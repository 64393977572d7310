"""CPU time and memory of all the processes of one lab, sampled while it works."""

import contextlib
import json
import threading
import time
from collections import defaultdict
from pathlib import Path
from typing import Self

import psutil

_CPU_INTERVAL_S = 0.25
# Reading a JVM's proportional memory takes about 10 ms, so it is not done at every sample.
_MEMORY_EVERY = 6
_MIB = 1 << 20


class Meter:
    """Processes are known by the home's own records; what else descends from `root` is the orchestrator."""

    def __init__(self, home: Path, root: int) -> None:
        self._home, self._root = home, root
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

    def _processes(self) -> dict[psutil.Process, str]:
        roots = {self._root: "orchestrator"}
        for record in self._home.glob("run/*/*.json"):
            with contextlib.suppress(FileNotFoundError):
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

    def _sample_until_done(self) -> None:
        samples, in_use_mib = 0, 0.0
        while not self._done.wait(_CPU_INTERVAL_S):
            memory: dict[str, float] = defaultdict(float)
            for process, name in self._processes().items():
                with contextlib.suppress(psutil.Error):
                    self._cpu[process] = name, sum(process.cpu_times()[:2])
                    if samples % _MEMORY_EVERY == 0:
                        usage = process.memory_full_info()
                        memory[name] += getattr(usage, "pss", usage.uss) / _MIB
            for name, mib in memory.items():
                self.peak_mib[name] = max(self.peak_mib[name], mib)
            in_use_mib = sum(memory.values()) or in_use_mib
            self.timeline.append((time.monotonic() - self.began, sum(self.cpu_seconds.values()), in_use_mib))
            samples += 1
