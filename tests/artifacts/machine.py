"""Fixtures for a machine whose every mirror is the test's own server, and whose locks name tiny packages."""

import hashlib
import json
import os
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

from lab.artifacts import backoff, pins
from lab.artifacts.cache import Cache
from lab.artifacts.maven import repository_path
from lab.artifacts.platforms import host_platform
from lab.artifacts.recipes import pinned_recipes
from lab.cli.main import main
from lab.definition.settings import read_settings
from tests.artifacts.servers import Server, publish_program, publish_wheel, sha256, zipped

MARQUEZ = f"maven/{repository_path(pins.pins().jars['marquez'].unlocked[0])}"
JAR = zipped({"content.txt": "a jar"})
_USER_SETTINGS = ("PIP_", "UV_", "CONDA", "MAVEN_", "LAB_", "XDG_", "SSL_CERT_", "REQUESTS_CA", "CURL_CA")


def write_maven_settings(body):
    path = Path.home() / ".m2" / "settings.xml"
    path.parent.mkdir(exist_ok=True)
    path.write_text(f'<settings xmlns="http://maven.apache.org/SETTINGS/1.0.0">{body}</settings>')
    return path


def mirrors(*pairs):
    listed = (f"<mirror><id>own</id><mirrorOf>{of}</mirrorOf><url>{url}</url></mirror>" for of, url in pairs)
    return f"<mirrors>{''.join(listed)}</mirrors>"


@pytest.fixture
def server(tmp_path, monkeypatch):
    for name in list(os.environ):
        if name.startswith(_USER_SETTINGS) or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    (tmp_path / "user").mkdir()
    server = Server()
    monkeypatch.setattr(backoff, "sleep", server.pauses.append)
    for name, value in {
        "HOME": tmp_path / "user",
        "LAB_CACHE": tmp_path / "a cache",
        "LAB_HOME": tmp_path / "home",
        "LAB_REGISTRY_MIRROR": server.url,
        # No Maven and its settings, and no Docker.
        "PATH": tmp_path / "bin",
        "PIP_CONFIG_FILE": tmp_path / "pip.conf",
        "CONDARC": tmp_path / "condarc",
        "DOCKER_HOST": f"unix://{tmp_path}/no.sock",
        "UV_NO_CONFIG": "1",
    }.items():
        monkeypatch.setenv(name, str(value))
    monkeypatch.chdir(tmp_path)
    Path("pip.conf").write_text(f"[install]\nindex-url = {server.url}/simple\nextra-index-url =\n")
    Path("condarc").write_text(f"mirrored_channels: {{conda-forge: ['{server.url}/conda-forge']}}")
    write_maven_settings(mirrors(("*", f"{server.url}/maven")))
    yield server
    server.stop()


@dataclass
class Result:
    code: int
    text: str


class Machine:
    def __init__(self, server, monkeypatch, capfd):
        self.server, self._monkeypatch, self._capfd = server, monkeypatch, capfd

    @property
    def cache(self):
        return Cache(read_settings().cache, pinned_recipes(), host_platform())

    def lab(self, *arguments):
        self._monkeypatch.setattr(sys, "argv", ["lab", *arguments, "--runtime", "native"])
        with pytest.raises(SystemExit) as ended:
            main()
        return Result(ended.value.code, "".join(self._capfd.readouterr()))

    def offline_check(self, *arguments):
        checks = json.loads(self.lab("doctor", "--json", *arguments).text)["checks"]
        return next(check for check in checks if check["name"] == "offline")

    def publish_marquez(self, algorithm="sha1"):
        self.server.files[MARQUEZ] = JAR
        self.server.files[f"{MARQUEZ}.{algorithm}"] = hashlib.new(algorithm, JAR).hexdigest().encode()

    def become_another(self):
        """Another cache, and no network."""
        self.server.stop()
        self._monkeypatch.setenv("LAB_CACHE", str(Path("other cache").resolve()))


@pytest.fixture
def machine(server, tmp_path, monkeypatch, capfd):
    locks, subdir = tmp_path / "locks", host_platform().conda
    locks.mkdir()
    programs = {name: publish_program(server, name, subdir) for name in pins.pins().programs}
    server.files["maven/org/small/1/small-1.jar"] = JAR
    jars = {name: {"org:small:1": sha256(JAR)} for name, pin in pins.pins().jars.items() if not pin.unlocked}
    for name, sets in ((f"conda-{subdir}", programs), ("maven", jars)):
        (locks / f"{name}.json").write_text(json.dumps({"version": 1, "sets": sets}))
    for name in pins.pins().packages:
        (locks / f"python-{name}.txt").write_text(publish_wheel(server))
    Path("job.py").touch()
    Path("lab.yaml").write_text("version: 1\npipelines: {job: {engine: pyspark, file: job.py}}\n")
    monkeypatch.setattr(pins, "LOCKS", locks)
    pins.locked.cache_clear()
    yield Machine(server, monkeypatch, capfd)
    pins.locked.cache_clear()
