"""A TaskManager's Python outlives its jobs, and must still run the helper modules as they are now."""

import importlib
import runpy
import sys

import pytest

from lab.resources import STACKS


@pytest.fixture
def submit(tmp_path, monkeypatch):
    hooks = runpy.run_path(str(STACKS / "config" / "flink-sitecustomize.py.j2"))
    load = hooks["_with_current_modules"](importlib.import_module)

    def submit(job, files):
        folder = tmp_path / f"python-dist-{job}"
        for name, text in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text)
        monkeypatch.syspath_prepend(folder)
        return load

    yield submit
    for name in [name for name in sys.modules if name.startswith("shipped_")]:
        del sys.modules[name]


def test_an_edited_module_and_its_importers_are_loaded_again_and_no_other(submit):
    files = {
        "shipped_rules/__init__.py": "",
        "shipped_rules/limits.py": "LIMIT = 1",
        "shipped_filter.py": "from shipped_rules.limits import LIMIT",
        "shipped_job.py": "from shipped_filter import LIMIT",
        "shipped_other.py": "",
    }
    load = submit(1, files)
    job, other = load("shipped_job"), load("shipped_other")
    assert submit(2, files)("shipped_job") is job
    load = submit(3, files | {"shipped_rules/limits.py": "LIMIT = 2"})
    assert (job.LIMIT, load("shipped_job").LIMIT) == (1, 2)
    assert load("shipped_other") is other
