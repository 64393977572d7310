"""A real Marquez, from LAB_MARQUEZ_JAR, with a PostgreSQL of its own."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import httpx

from lab.artifacts.cache import Cache
from lab.artifacts.fetching import Fetcher
from lab.artifacts.platforms import host_platform
from lab.artifacts.recipes import pinned_recipes
from lab.core.progress import Progress
from lab.definition.settings import read_settings
from lab.runtimes.templates import render
from tests.journal.servers import until

NOBODY = 65534
TABLES = "namespaces, sources, lineage_events, run_args"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def _postgres_programs(folder):
    if initdb := shutil.which("initdb"):
        return Path(initdb).resolve().parent
    fetcher = Fetcher(Cache(read_settings().cache, pinned_recipes(), host_platform()), Progress())
    fetcher.install_program("postgres", folder / "postgres", str(folder / "postgres"))
    return folder / "postgres" / "bin"


class RealMarquez:
    def __init__(self, jar, folder):
        self.jar, self.folder = jar, folder
        self.port, self.database_port = free_port(), free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.processes = {}
        self.programs = _postgres_programs(folder)
        # PostgreSQL refuses to run as root.
        self.user = {"user": NOBODY, "group": NOBODY, "extra_groups": []} if os.geteuid() == 0 else {}
        if self.user:
            os.chown(folder, NOBODY, NOBODY)
        initdb = [self.programs / "initdb", "-D", "data", "-U", "marquez", "-E", "UTF8", "--no-locale", "-N"]
        subprocess.run(initdb, cwd=folder, check=True, capture_output=True, **self.user)

    def start_postgres(self):
        options = ["-D", "data", "-h", "127.0.0.1", "-p", str(self.database_port), "-k", "", "--jit=off"]
        self._start("postgres", [self.programs / "postgres", *options], self._database_answers, **self.user)

    def start_marquez(self):
        config = render(
            "config/marquez.yml",
            bind="127.0.0.1",
            port=self.port,
            admin_port=free_port(),
            database=f"127.0.0.1:{self.database_port}",
            user="marquez",
            password="unchecked",
        )
        (self.folder / "marquez.yml").write_text(config)
        java = ["java", "-Xmx320m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"]
        self._start("marquez", [*java, "-jar", self.jar, "server", "marquez.yml"], self._answers)

    def stop(self, name, how):
        process = self.processes.pop(name)
        process.send_signal(how)
        process.wait()

    def empty(self):
        self._sql(f"TRUNCATE {TABLES} CASCADE").check_returncode()

    def _start(self, name, command, ready, **user):
        log = self.folder / f"{name}.log"
        with log.open("ab") as output:
            process = subprocess.Popen(command, cwd=self.folder, stdout=output, stderr=output, **user)
        self.processes[name] = process
        until(name, lambda: process.poll() is not None or ready(), timeout_s=180)
        assert process.poll() is None, log.read_text()

    def _sql(self, statement):
        server = f"postgresql://marquez@127.0.0.1:{self.database_port}/postgres"
        return subprocess.run([self.programs / "psql", server, "-c", statement], capture_output=True)

    def _database_answers(self):
        return self._sql("SELECT 1").returncode == 0

    def _answers(self):
        try:
            return httpx.get(f"{self.url}/api/v1/namespaces", trust_env=False).is_success
        except httpx.TransportError:
            return False


@contextmanager
def real_marquez(jar):
    with tempfile.TemporaryDirectory(prefix="marquez-") as folder:
        marquez = RealMarquez(Path(jar).resolve(), Path(folder))
        try:
            marquez.start_postgres()
            marquez.start_marquez()
            yield marquez
        finally:
            for name in sorted(marquez.processes):
                marquez.stop(name, signal.SIGINT if name == "postgres" else signal.SIGKILL)
