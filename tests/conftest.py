"""Keeps the suite away from the developer's own labs and engines, and runs one lab at a time.

Tests that take the `lab` fixture share one demo lab, and each must leave it verifying. They run after
all others, so it never runs beside the lab of a test that starts its own.
"""

import os
import subprocess
import tempfile
from pathlib import Path

import pytest

pytest_plugins = ["pytester"]

_STACK_TESTS = Path(__file__).parent / "stack"
_TURNS = 8
# A path below a file, where no engine can ever listen.
_NO_ENGINE = "unix:///dev/null/no-engine.sock"


def pytest_configure(config):
    os.environ["DOCKER_HOST"] = os.environ.get("LAB_TEST_DOCKER_HOST") or _NO_ENGINE
    # DOCKER_CONTEXT would win over DOCKER_HOST.
    for name in ("DOCKER_CONTEXT", "LAB_HOME", "LAB_MARQUEZ_URL", "LAB_MARQUEZ_UI_URL", "LAB_MARQUEZ_UI_DIR"):
        os.environ.pop(name, None)
    os.environ["LAB_REGISTRY_MIRROR"] = "file:///dev/null/no-registry"
    # The register of labs, which is all that `lab list` and `lab down --all` see.
    state = tempfile.TemporaryDirectory(prefix="lab-tests-")
    config.add_cleanup(state.cleanup)
    os.environ["XDG_STATE_HOME"] = state.name
    # Start-up archives for a test's own cache or jars would take longer than the test.
    os.environ["CI"] = "true"
    config.option.lab_runtime = config.option.lab_runtime or "native"


@pytest.fixture(scope="session", autouse=True)
def _temporary_home(pytestconfig, tmp_path_factory):
    if not pytestconfig.option.lab_home:
        pytestconfig.option.lab_home = str(tmp_path_factory.getbasetemp() / "shared lab")


def pytest_make_parametrize_id(val, argname):
    """Compressed bytes hold the time of day, and workers that name a test differently refuse to run."""
    return argname if isinstance(val, bytes) else None


def _stage(item):
    if "lab" not in item.fixturenames:
        return 0
    if item.get_closest_marker("disruptive"):
        return 3
    # The end-to-end tests look at the lab as `lab up` left it.
    return 1 if item.path.is_relative_to(_STACK_TESTS) else 2


def _commit_number(root):
    """Consecutive commits take consecutive turns. Outside a checkout it is always the first turn."""
    counted = subprocess.run("git rev-list --count HEAD", shell=True, cwd=root, capture_output=True)
    return int(counted.stdout or 0)


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_collection_modifyitems(config, items):
    extended = [item for item in items if item.get_closest_marker("extended")]
    for item in extended[_commit_number(config.rootpath) % _TURNS :: _TURNS]:
        item.add_marker(pytest.mark.turn)
    for item in items:
        if "lab" in item.fixturenames:
            item.add_marker(pytest.mark.stack)
            if not any(map(item.get_closest_marker, ("disruptive", "extended"))):
                item.add_marker(pytest.mark.demo)
        if item.get_closest_marker("marquez") and not os.environ.get("LAB_MARQUEZ_JAR"):
            item.add_marker(pytest.mark.skip(reason="LAB_MARQUEZ_JAR names no Marquez jar"))
    result = yield
    items.sort(key=_stage)
    return result
