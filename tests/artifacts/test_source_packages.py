"""Source packages, as which Spark's and Flink's jars come, are built by the real setuptools."""

import sys
import zipfile
from pathlib import Path

import pytest

from lab.artifacts import pypi
from lab.artifacts.cache import Cache
from lab.artifacts.fetching import Fetcher
from lab.artifacts.platforms import host_platform
from lab.artifacts.recipes import pinned_recipes
from lab.core.progress import Progress
from lab.definition.settings import read_settings
from tests.artifacts.servers import sha256, tarred

pytestmark = pytest.mark.engines

BACKEND = """
import pathlib, shutil, sys
sys.path.insert(0, {setuptools!r})
from setuptools import build_meta

def build_wheel(folder, *_, **__):
    half_copied = pathlib.Path("build/lib/engine/a.jar")
    half_copied.parent.mkdir(parents=True)
    half_copied.write_text("wh")
    name = build_meta.build_wheel(folder)
    shutil.copy(pathlib.Path(folder, name), {built!r})
    return name
"""
SETUP = """
from setuptools import setup
setup(name='engine', version='1', packages=['engine'], package_data={'': ['*.jar']})
"""


@pytest.fixture(scope="module")
def holds_setuptools():
    cache = Cache(read_settings().cache, pinned_recipes(), host_platform())
    return Fetcher(cache, Progress()).ensure("flink")


def test_jars_are_not_deflated_and_one_that_was_half_copied_is_copied_again(holds_setuptools, server):
    built, lock = Path("built.whl").resolve(), Path("lock.txt").resolve()
    files = {
        "pyproject.toml": "[build-system]\nrequires = []\nbuild-backend = 'backend'\nbackend-path = ['.']\n",
        "backend.py": BACKEND.format(setuptools=str(holds_setuptools), built=str(built)),
        "setup.py": SETUP,
        "engine/__init__.py": "",
        "engine/a.jar": "whole",
    }
    source = tarred({f"engine-1/{name}": text.encode() for name, text in files.items()}, "w:gz")
    server.files["simple/engine/engine-1.tar.gz"] = source
    server.files["simple/engine/"] = b'<a href="engine-1.tar.gz">engine-1.tar.gz</a>'
    lock.write_text(f"engine==1 --hash=sha256:{sha256(source)}\n")
    pypi.install(
        lock, Path("packages"), host_platform(), python=Path(sys.executable), uv_cache=built.with_name("uv")
    )
    assert Path("packages/engine/a.jar").read_text() == "whole"
    with zipfile.ZipFile(built) as wheel:
        assert wheel.getinfo("engine/a.jar").compress_type == zipfile.ZIP_STORED
