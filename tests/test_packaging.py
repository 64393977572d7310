import subprocess
import sys
import zipfile

import pytest
from uv import find_uv_bin

from lab.artifacts.pypi import uv_environment
from lab.resources import ROOT


@pytest.mark.engines
def test_the_wheel_carries_all_that_a_lab_needs_outside_the_checkout(tmp_path):
    build = [
        find_uv_bin(),
        "build",
        "--quiet",
        "--wheel",
        "--python",
        sys.executable,
        "--out-dir",
        tmp_path,
        ROOT,
    ]
    subprocess.run(build, check=True, env=uv_environment(tmp_path))
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
        names = wheel.namelist()
    for needed in (
        "stacks/locks/maven.json",
        "jobs/lab.yaml",
        "templates/minimal/people.csv",
        "connectors/pom.xml",
        "emitters/pyproject.toml",
    ):
        assert f"lab/_bundled/{needed}" in names
    assert any(name.startswith("lab/_bundled/notebooks/") for name in names)
    assert not any("/target/" in name or "__pycache__" in name for name in names)

    script = "import lab.resources as r, lab.cli.main as m; assert '_bundled' in str(r.JOBS); m.main()"
    command = [sys.executable, "-c", script, "produce", "--dry-run", "--orders", "3"]
    printed = subprocess.run(command, cwd=tmp_path / "site", check=True, capture_output=True).stdout
    assert len(printed.splitlines()) == 3
