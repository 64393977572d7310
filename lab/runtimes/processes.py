"""Processes outlive the command. They are recorded, so that the lab stops its own and no others."""

import contextlib
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Literal

import msgspec
import psutil

from lab.core.errors import InputError, ServiceError
from lab.core.files import write_atomically
from lab.core.waiting import DeadlineError, NotYet, wait_for

_OWNER_VARIABLE = "LAB_PROCESS"
# Names the process's record, and so its home, by which it is found when both are gone.
_RECORD_VARIABLE = "LAB_PROCESS_RECORD"
# On macOS psutil raises SystemError for some processes: https://github.com/giampaolo/psutil/issues/2708
_UNREADABLE = (psutil.Error, OSError, SystemError)
# The process waits at this gate until it is recorded. If the lab dies first, the gate closes and it ends.
_GATE = ("/bin/sh", "-c", 'read -r go && exec "$@" </dev/null', "sh")


class Record(msgspec.Struct, frozen=True):
    version: Literal[1]
    pid: int
    # A pid is reused; together with the moment of its start it is not.
    birth: str
    # In the environment of the process and all its descendants, by which orphans are known.
    token: str
    stop_signal: str
    launch_digest: str
    # The command that started it.
    parent: int
    started_s: float = 0


def _birth(pid: int) -> str | None:
    """Return when a process started, or None if there is no such process or only its zombie."""
    try:
        if sys.platform == "linux":
            # Ticks since boot. psutil's start time moves when the clock is set, as it is after a sleep.
            state, *fields = Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].decode().split()
            boot = Path("/proc/sys/kernel/random/boot_id").read_text().strip()
            # The first thread is a zombie while the others still hold the process's ports and locks.
            return None if state == "Z" and fields[16] == "1" else f"{boot}/{fields[18]}"
        process = psutil.Process(pid)
        return None if process.status() == psutil.STATUS_ZOMBIE else str(_start_time(process))
    except (ValueError, *_UNREADABLE):
        return None


def _start_time(process: psutil.Process) -> float:
    """On macOS the kernel's figure is fixed, but psutil 7.1 and later add each step of the clock to it."""
    try:
        return float(process._proc.create_time(monotonic=True))  # type: ignore[attr-defined]
    except (AttributeError, TypeError):
        return process.create_time()


def is_alive(record: Record) -> bool:
    return _birth(record.pid) == record.birth


class Processes:
    """Starts and stops processes by name, and keeps a record of each in one folder."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._spawning = threading.Lock()
        self._closed = False

    def records(self) -> dict[str, Record]:
        found = {}
        for path in sorted(self._folder.glob("*.json")):
            try:
                found[path.stem] = msgspec.json.decode(path.read_bytes(), type=Record)
            except FileNotFoundError:
                continue
            except msgspec.DecodeError:
                raise InputError(
                    f"{path} is damaged, or was written by a newer lineage-lab.",
                    "Upgrade; or stop that process yourself, and delete the file.",
                ) from None
        return found

    def alive(self) -> list[str]:
        return [name for name, record in self.records().items() if is_alive(record)]

    def spawn(
        self,
        name: str,
        command: Sequence[str],
        *,
        environment: Mapping[str, str],
        folder: Path,
        log: Path,
        stop_signal: str = "SIGTERM",
        launch_digest: str = "",
        account: tuple[int, int] | None = None,
    ) -> subprocess.Popen[bytes]:
        token, path = os.urandom(12).hex(), self._folder / f"{name}.json"
        log.parent.mkdir(parents=True, exist_ok=True)
        with self._spawning, log.open("ab") as output:
            if self._closed:
                raise ServiceError(f"{name} was not started, since the command is ending.")
            process = subprocess.Popen(
                [*_GATE, *command],
                stdin=subprocess.PIPE,
                stdout=output,
                stderr=subprocess.STDOUT,
                cwd=folder,
                env={**environment, _OWNER_VARIABLE: token, _RECORD_VARIABLE: str(path)},
                start_new_session=True,
                user=account[0] if account else None,
                group=account[1] if account else None,
                extra_groups=[] if account else None,
            )
            assert process.stdin
            with process.stdin as gate:
                record = Record(
                    1,
                    process.pid,
                    _birth(process.pid) or "",
                    token,
                    stop_signal,
                    launch_digest,
                    os.getpid(),
                    time.time(),
                )
                write_atomically(path, msgspec.json.encode(record))
                gate.write(b"\n")
        # Reaped when it ends, so that a long-lived caller collects no zombies.
        threading.Thread(target=process.wait, daemon=True).start()
        return process

    def close(self) -> None:
        """Refuse further starts, which steps of a failed command might still attempt."""
        with self._spawning:
            self._closed = True

    def stop(self, names: Iterable[str], *, grace_s: float) -> None:
        """Ask, wait, then kill each process with its descendants; also those that a dead one left."""
        wanted = set(names)
        records = {name: record for name, record in self.records().items() if name in wanted}
        if not records:
            return
        stop_processes(list(records.values()), grace_s=grace_s)
        for name in records:
            (self._folder / f"{name}.json").unlink(missing_ok=True)


def stop_processes(records: Sequence[Record], *, grace_s: float) -> None:
    doomed = _families(records)
    for record in filter(is_alive, records):
        with contextlib.suppress(ProcessLookupError):
            os.kill(record.pid, signal.Signals[record.stop_signal])
            # A suspended process would not act on that.
            os.kill(record.pid, signal.SIGCONT)
    with contextlib.suppress(DeadlineError):
        _await_end({record.pid: record.birth for record in records}, grace_s)
    doomed |= _families(records)
    for pid, birth in doomed.items():
        if _birth(pid) == birth:
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
    _await_end(doomed, 30)


def started_in(home: Path) -> list[tuple[Path, Record]]:
    """Find the live processes of a home without its records. Each comes with the path that its record had."""
    found = []
    for pid, environment in _marked_processes():
        with contextlib.suppress(*_UNREADABLE):
            if _RECORD_VARIABLE in environment:
                path = Path(environment[_RECORD_VARIABLE])
            else:
                # The first release's servers are known by the folder that they work in.
                folder = Path(psutil.Process(pid).cwd().removesuffix(" (deleted)"))
                if folder != home / "servers" / folder.parent.name / "data":
                    continue
                path = home / "run" / "servers" / f"{folder.parent.name}.json"
            # In a container, the same path is another folder.
            is_local = sys.platform != "linux" or Path(f"/proc/{pid}/root").samefile("/")
            if path.parent.parent == home / "run" and is_local and (birth := _birth(pid)):
                found.append((path, Record(1, pid, birth, environment[_OWNER_VARIABLE], "SIGTERM", "", 0)))
    return found


def command_of(record: Record) -> list[str]:
    with contextlib.suppress(*_UNREADABLE):
        if is_alive(record):
            return psutil.Process(record.pid).cmdline()
    return []


def _marked_processes() -> Iterator[tuple[int, dict[str, str]]]:
    """Yield the other processes that any lab has started, each with its environment."""
    for pid in set(psutil.pids()) - {os.getpid()}:
        try:
            environment = psutil.Process(pid).environ()
        except _UNREADABLE:
            continue
        if _OWNER_VARIABLE in environment:
            yield pid, environment


def _families(records: Iterable[Record]) -> dict[int, str]:
    """Return the start times, by pid, of the recorded processes and all their descendants."""
    tokens, members = set(), set()
    for record in records:
        tokens.add(record.token)
        if is_alive(record):
            with contextlib.suppress(psutil.Error):
                members |= {
                    record.pid,
                    *(each.pid for each in psutil.Process(record.pid).children(recursive=True)),
                }
    members |= {pid for pid, environment in _marked_processes() if environment[_OWNER_VARIABLE] in tokens}
    return {pid: birth for pid in members - {os.getpid()} if (birth := _birth(pid))}


def _await_end(births: Mapping[int, str], timeout_s: float) -> None:
    def all_ended() -> None:
        if alive := [pid for pid, birth in births.items() if _birth(pid) == birth]:
            raise NotYet(f"pids {alive} are alive")

    wait_for("processes to end", all_ended, timeout_s=timeout_s, interval_s=0.03)
