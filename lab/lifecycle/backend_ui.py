"""The backend's web UI is a process of this machine on either runtime, from `lab open` until `lab down`."""

import sys

from lab.artifacts.pins import digest_of
from lab.components import BACKEND, COMPONENTS
from lab.core.errors import ServiceError
from lab.core.probes import HttpProbe
from lab.core.programs import last_lines
from lab.core.progress import Progress
from lab.core.waiting import wait_for
from lab.definition.settings import Settings
from lab.lifecycle.home import Home
from lab.runtimes.environment import inherited_environment
from lab.runtimes.logs import read_tail
from lab.runtimes.ports import steady_port
from lab.runtimes.processes import Processes, command_of, is_alive

UI_NAME = f"{BACKEND.name}-web"
_READY_TIMEOUT_S = 30


def serve_ui(settings: Settings, backend_url: str, api_key: str | None, progress: Progress) -> str:
    """Start the UI unless it runs with these files and this backend, and return its URL."""
    files, home = BACKEND.ui_files(settings, progress), Home(settings.home)
    processes, log = _processes(home), home.path / "logs" / f"{UI_NAME}.log"
    digest = digest_of(files, files.stat().st_mtime_ns, backend_url, api_key)
    # Not the home's own lock, so that the UI can be opened while `lab up` fills it.
    with home.locked(progress, f"run/{UI_NAME}.lock"):
        record = processes.records().get(UI_NAME)
        if record and record.launch_digest == digest and (command := command_of(record)):
            port = int(command[-1])
        else:
            stop_ui(home)
            port = steady_port(f"{home.path} {UI_NAME}", avoid=home.state.ports.values())
            key = {"OPENLINEAGE_API_KEY": api_key} if api_key else {}
            processes.spawn(
                UI_NAME,
                [sys.executable, "-m", "lab.web.backend_ui", str(files), backend_url, str(port)],
                environment=inherited_environment(COMPONENTS) | key,
                folder=home.path,
                log=log,
                launch_digest=digest,
            )

        def answers() -> None:
            if not is_alive(processes.records()[UI_NAME]):
                raise ServiceError(f"{BACKEND.title}'s UI has ended:\n{last_lines(read_tail(log))}")
            HttpProbe(UI_NAME, "/").ask(port)

        wait_for(f"{BACKEND.title}'s UI to answer", answers, timeout_s=_READY_TIMEOUT_S, interval_s=0.05)
    return f"http://127.0.0.1:{port}"


def stop_ui(home: Home) -> None:
    _processes(home).stop([UI_NAME], grace_s=2)


def _processes(home: Home) -> Processes:
    return Processes(home.path / "run" / "pages")
