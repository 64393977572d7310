"""tools/install.py, with the real pip and uv, on a small project whose index is the test's own server."""

import os
import signal
import subprocess
import sys
import threading
from pathlib import Path

import certifi
import pytest
from uv import find_uv_bin

from lab.core.waiting import NotYet, wait_for
from lab.resources import ROOT
from tests.artifacts.servers import publish_wheel

TINY = "simple/tiny/tiny-1-py3-none-any.whl"
LOCK = Path("stacks/locks/python-lab.txt")
BACKEND = """
import shutil

def build_editable(folder, config_settings=None, metadata_directory=None):
    return shutil.copy("own-1-py3-none-any.whl", folder).rpartition("/")[2]

build_wheel = build_editable
"""


@pytest.fixture(autouse=True)
def project(server, monkeypatch):
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
    for name in ("lab", "tools"):
        Path(name).symlink_to(ROOT / name)
    LOCK.parent.mkdir(parents=True)
    LOCK.write_text(
        publish_wheel(server, "certifi", f"def where(): return {certifi.where()!r}")
        + publish_wheel(server)
        + publish_wheel(server, "uv", f"def find_uv_bin(): return {find_uv_bin()!r}")
    )
    publish_wheel(server, "own")
    Path("own-1-py3-none-any.whl").write_bytes(server.files["simple/own/own-1-py3-none-any.whl"])
    Path("backend.py").write_text(BACKEND)
    Path("pyproject.toml").write_text(
        "[build-system]\nrequires = []\nbuild-backend = 'backend'\nbackend-path = ['.']\n"
    )


def start():
    return subprocess.Popen(
        [sys.executable, "tools/install.py", "lab"],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        # A shell's background job ignores SIGINT, and its children would too.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        start_new_session=True,
    )


def install():
    process = start()
    said = process.communicate(timeout=120)[0]
    assert process.returncode == 0, said
    assert Path(".venv/installed").exists()
    subprocess.run([".venv/bin/python", "-B", "-c", "import tiny, own"], check=True)
    return said


def test_uv_installs_from_pips_mirror_and_leaves_the_bytecode_to_the_first_import(server):
    install()
    assert server.headers[server.requests.index(TINY)]["User-Agent"].startswith("uv/")
    assert not list(Path(".venv").rglob("tiny*.pyc"))


def test_pip_installs_where_no_index_may_be_asked_and_compiles_where_imports_may_not(server, monkeypatch):
    Path("wheels").mkdir()
    for path, content in server.files.items():
        if path.endswith(".whl"):
            Path("wheels", Path(path).name).write_bytes(content)
    for name, value in {
        "PIP_NO_INDEX": "1",
        "PIP_FIND_LINKS": "wheels",
        "PYTHONDONTWRITEBYTECODE": "1",
    }.items():
        monkeypatch.setenv(name, value)
    assert "Using pip" in install()
    assert server.requests == []
    assert list(Path(".venv").rglob("tiny*.pyc"))


def test_a_package_with_another_hash_is_refused(server):
    publish_wheel(server, code="ANSWER = 41")
    process = start()
    said = process.communicate(timeout=120)[0]
    assert process.returncode == 1
    assert "DO NOT MATCH THE HASHES" in said
    assert not [*Path(".venv").rglob("tiny.py"), *Path(".venv").glob("installed*")]


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_the_next_run_completes_an_interrupted_one_and_its_half_installed_package(server, ending):
    rest = threading.Event()
    server.faults[TINY] = [rest]
    process = start()

    def asked():
        if TINY not in server.requests:
            raise NotYet

    wait_for("the request for the wheel", asked, timeout_s=60, interval_s=0.01)
    os.killpg(process.pid, ending)
    assert "Traceback" not in process.communicate(timeout=60)[0]
    assert process.returncode == (130 if ending == signal.SIGINT else -ending)
    rest.set()
    (packages,) = Path(".venv/lib").glob("*/site-packages")
    about = packages / "tiny-1.dist-info"
    about.mkdir()
    (about / "METADATA").write_text("Metadata-Version: 2.1\nName: tiny\nVersion: 1\n")
    install()
