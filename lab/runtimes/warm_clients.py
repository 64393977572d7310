"""A warm client outlasts its job and the command, and takes the pipeline's next run without starting again.

It is asked through files, since a folder is all that a container shares with this machine. It runs the
arguments in `request.json`, writes the job's exit code to `answer`, and then deletes the request.
"""

import json
import math
import threading
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from pathlib import Path

from lab.artifacts.pins import digest_of
from lab.core.errors import ServiceError
from lab.core.files import write_atomically
from lab.core.server import Client, Launch, Site
from lab.core.waiting import NotYet, wait_for
from lab.runtimes.logs import log_size, read_tail
from lab.runtimes.runtime import Runtime, launch_digest, requests_folder

# Each holds about 400 MiB.
MOST_WARM = 4
# An engine keeps a little of each run, such as the classes that it has generated.
MOST_RUNS = 30
# A client ends a failed job's output with this, so that the error is whole when it is read.
LAST_WORDS = "Python process exits with code"
# Takes a client's launch and the file of requests. Returns the warm client's launch, and this run's request.
Hosting = Callable[[Site, Launch, Path], tuple[Launch, Sequence[str]]]


class WarmClients:
    """This class keeps a warm client for each of a few pipelines. Its user holds the home's lock."""

    def __init__(self, runtime: Runtime, home: Path) -> None:
        self._runtime, self._folder = runtime, home / "clients"
        self._used: set[str] = set()
        self._closed = False
        self._lock = threading.Lock()

    def run(self, client: Client, log: Path, hosting: Hosting) -> int:
        """Do what `Runtime.run_client` does."""
        start = log_size(log)
        with self._lock:
            if self._closed:
                raise ServiceError(f"{client.name} was not started, since the command is ending.")
            is_asked = self._ask(client, log, hosting)
        return self._answer(client, log, start) if is_asked else self._runtime.run_client(client, log)

    def idle(self) -> list[str]:
        """Return the clients that wait for a request, the longest waiting first."""
        answered = {
            name: answer.stat().st_mtime
            for name in self._runtime.live_clients()
            if (answer := self._file(name, "answer")).exists() and not self._file(name).exists()
        }
        return sorted(answered, key=answered.__getitem__)

    def close(self) -> None:
        """Refuse further requests, which steps of a failed command might still make."""
        with self._lock:
            self._closed = True

    def _file(self, client: str, name: str = "request.json") -> Path:
        return requests_folder(self._folder / client / "config") / name

    def _ask(self, client: Client, log: Path, hosting: Hosting) -> bool:
        name, runtime, request = client.name, self._runtime, self._file(client.name)
        site, idle = runtime.client_site(name), self.idle()
        launch, arguments = hosting(site, client.launch(site), requests_folder(site.config) / request.name)
        if (surroundings := runtime.surroundings(launch)) is None or not self._make_room(name, idle):
            return False
        # A folder that was replaced under its name is another than the client works in.
        folders = [path.stat().st_ino for path in launch.host_paths]
        digest, runs = digest_of(launch_digest(launch), surroundings, folders), self._file(name, "runs")
        earlier = runs.read_text().split() if name in idle else []
        if digest not in earlier or len(earlier) >= MOST_RUNS:
            runtime.stop_client(name)
            earlier = []
            (self._folder / name).mkdir(mode=0o700, parents=True)
            request.parent.mkdir()
            # A container's user is another. The folder above keeps everyone else out.
            request.parent.chmod(0o777)
        write_atomically(runs, "\n".join([*earlier, digest]))
        write_atomically(request, json.dumps(arguments))
        request.chmod(0o644)
        if not earlier:
            runtime.start_client(replace(client, launch=lambda site: launch), log)
        self._used.add(name)
        return True

    def _make_room(self, name: str, idle: Collection[str]) -> bool:
        """A client that this command has used is spared, or a long chain of jobs would never find one."""
        others = [each for each in idle if each not in self._used and each != name]
        if len({*self._used, *others, name}) <= MOST_WARM:
            return True
        if others:
            self._runtime.stop_client(others[0])
        return bool(others)

    def _answer(self, client: Client, log: Path, start: int) -> int:
        name = client.name

        def answer() -> int:
            if name not in self._runtime.live_clients():
                self._runtime.explain_end(client, log)
                self._runtime.stop_client(name)
                # It has left the job undone, whatever its own exit code.
                return 1
            if self._file(name).exists():
                raise NotYet
            exit_code = int(self._file(name, "answer").read_text())
            if exit_code and LAST_WORDS not in read_tail(log, start):
                raise NotYet
            return exit_code

        return wait_for(f"{name} to end", answer, timeout_s=math.inf, interval_s=0.03)
