"""This plugin adds the fixtures `lab` and `lineage`.

Nothing of the orchestrator is imported until a test asks for one.
"""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from lab.testing import Journal, Lab

_SETTINGS = {
    "file": "The lab file. Default: the home's, else lab.yaml in the root folder, else the demo.",
    "home": "The lab's home. Default: LAB_HOME, else .lab in the root folder if it exists, else a new one.",
    "runtime": "auto, native or compose.",
    "lineage": "auto, marquez or journal.",
}


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("lineage-lab")
    for name, meaning in _SETTINGS.items():
        group.addoption(f"--lab-{name}", metavar=name.upper(), help=meaning)
        parser.addini(f"lab_{name}", meaning)


def _word(config: pytest.Config, name: str) -> str:
    return str(config.getoption(f"lab_{name}") or config.getini(f"lab_{name}") or "auto")


def _path(config: pytest.Config, name: str) -> Path | None:
    """Resolve an option from where pytest was started, and an ini value from its own file."""
    if given := config.getoption(f"lab_{name}"):
        return config.invocation_params.dir / Path(given).expanduser()
    if given := config.getini(f"lab_{name}"):
        return (config.inipath.parent if config.inipath else config.rootpath) / Path(given).expanduser()
    return None


def _home(config: pytest.Config, temporary: pytest.TempPathFactory) -> Path:
    if named := _path(config, "home"):
        return named
    if variable := os.environ.get("LAB_HOME"):
        return config.invocation_params.dir / Path(variable).expanduser()
    usual = config.rootpath / ".lab"
    return usual if usual.is_dir() else temporary.mktemp("lab-home")


@pytest.fixture(scope="session")
def lab(pytestconfig: pytest.Config, tmp_path_factory: pytest.TempPathFactory) -> "Iterator[Lab]":
    """Provide a whole lab, up and verified. Afterwards it runs, is stopped or is gone, as it was before."""
    from lab.lifecycle.home import Home
    from lab.testing import Lab

    home, file = _home(pytestconfig, tmp_path_factory), _path(pytestconfig, "file")
    usual_file = pytestconfig.rootpath / "lab.yaml"
    if file is None and usual_file.is_file() and Home(home).read() is None:
        file = usual_file
    runtime, lineage = _word(pytestconfig, "runtime"), _word(pytestconfig, "lineage")
    with Lab(home, file=file, runtime=runtime, lineage=lineage) as started:
        started.up()
        yield started


@pytest.fixture
def lineage(monkeypatch: pytest.MonkeyPatch) -> "Iterator[Journal]":
    """Provide an empty journal, to which the OpenLineage clients of this process and its children post."""
    from lab.testing import Journal
    from lab.web.capture import capturing

    with capturing() as capture:
        wanted = capture.environment(os.environ)
        for name in os.environ.keys() - wanted.keys():
            monkeypatch.delenv(name)
        for name, value in wanted.items() - os.environ.items():
            monkeypatch.setenv(name, value)
        yield Journal(capture)
