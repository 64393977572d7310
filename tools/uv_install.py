"""Run `uv pip install` with pip's settings, in an environment that holds only uv and certifi so far."""

import subprocess
import sys
import tempfile
from pathlib import Path

from uv import find_uv_bin

from lab.artifacts.pypi import pip_settings, uv_environment


def install(arguments: list[str]) -> int:
    if pip_settings().get("no-index", "no").lower() not in ("no", "n", "false", "f", "off", "0"):
        # uv would ask an index that the user has ruled out.
        return 1
    command = [find_uv_bin(), "pip", "install", "--quiet", "--no-deps", "--python", sys.executable]
    with tempfile.TemporaryDirectory() as scratch:
        return subprocess.call([*command, *arguments], env=uv_environment(Path(scratch)))


if __name__ == "__main__":
    sys.exit(install(sys.argv[1:]))
