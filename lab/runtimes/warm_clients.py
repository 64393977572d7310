"""A warm client outlasts its job, and takes the pipeline's next run without starting again.

It is asked through a file, since a folder is all that a container shares with this machine. It deletes the
file when the job has succeeded. After a failure it ends with the job's exit code, so the next run is cold.
"""

import json
import math
import shutil
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future, wait
from dataclasses import replace
from pathlib import Path

from lab.core.files import write_atomically
from lab.core.server import Client, Launch, Site
from lab.core.waiting import NotYet, wait_for
from lab.runtimes.runtime import Runtime

# Each holds about 500 MiB. The clients of further pipelines start cold.
MOST_WARM = 4
# Takes a client's launch and the file of requests. Returns the warm client's launch, and this run's request.
Hosting = Callable[[Site, Launch, Path], tuple[Launch, Sequence[str]]]


class _WarmClient:
    def __init__(self, runtime: Runtime, client: Client, log: Path, hosting: Hosting, request: Path) -> None:
        self._name, self._hosting, self._request = client.name, hosting, request
        self.ended: Future[int] = Future()
        request.parent.mkdir(exist_ok=True)
        # A container's user is another. The folder above keeps everyone else out.
        request.parent.chmod(0o777)

        def launch(site: Site) -> Launch:
            self._site = site
            self._launch, arguments = hosting(site, client.launch(site), request)
            self._send(arguments)
            return replace(self._launch, host_paths=(*self._launch.host_paths, request.parent))

        def run() -> None:
            try:
                self.ended.set_result(runtime.run_client(replace(client, launch=launch), log))
            except BaseException as error:  # noqa: BLE001 - raised again in the thread that waits
                self.ended.set_exception(error)

        self._asked = False
        threading.Thread(target=run, daemon=True).start()

    def takes(self, client: Client) -> bool:
        """Hand it the next run. If more than the arguments have changed, end it instead."""
        if self.ended.done():
            return False
        launch, arguments = self._hosting(self._site, client.launch(self._site), self._request)
        if launch != self._launch:
            self._send(None)
            wait([self.ended])
            return False
        self._send(arguments)
        return True

    def exit_code(self) -> int:
        def answer() -> int:
            if self._asked and not self._request.exists():
                return 0
            if self.ended.done():
                # It has left the job undone, even if it says that all went well.
                return self.ended.result() or 1
            raise NotYet

        return wait_for(self._name, answer, timeout_s=math.inf, interval_s=0.02)

    def _send(self, arguments: Sequence[str] | None) -> None:
        write_atomically(self._request, json.dumps(arguments))
        self._request.chmod(0o644)
        self._asked = True


class WarmClients:
    """This class keeps one warm client for each pipeline, until it is closed."""

    def __init__(self, runtime: Runtime, folder: Path) -> None:
        self._runtime, self._folder = runtime, folder
        self._clients: dict[str, _WarmClient] = {}
        self._lock = threading.Lock()
        folder.mkdir(mode=0o700, exist_ok=True)

    def run(self, client: Client, log: Path, hosting: Hosting) -> int:
        """Do what `Runtime.run_client` does."""
        with self._lock:
            warm = self._clients.get(client.name)
            has_room = warm is not None or len(self._clients) < MOST_WARM
            if has_room and not (warm and warm.takes(client)):
                request = self._folder / client.name / "request.json"
                warm = self._clients[client.name] = _WarmClient(self._runtime, client, log, hosting, request)
        return warm.exit_code() if warm else self._runtime.run_client(client, log)

    def close(self) -> None:
        self._runtime.close()
        self._runtime.stop_clients()
        # Their threads tidy up after them, in a home that may be deleted next.
        wait([each.ended for each in self._clients.values()], timeout=30)
        shutil.rmtree(self._folder, ignore_errors=True)
