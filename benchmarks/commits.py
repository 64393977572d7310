"""Install another commit of this repository from its own lock, to compare with it."""

import shutil
import subprocess
import sys
from pathlib import Path

from uv import find_uv_bin

from lab.artifacts.pypi import uv_environment
from lab.resources import ROOT

RELEASE = "464024f"


def export_commit(commit: str, root: Path) -> None:
    """Raise LookupError if the checkout lacks that commit."""
    source = subprocess.run(["git", "archive", commit], cwd=ROOT, capture_output=True, check=False)
    if source.returncode:
        raise LookupError(f"this checkout has no commit {commit}; `git fetch --unshallow` may get it")
    subprocess.run(["tar", "-x"], input=source.stdout, cwd=root, check=True)


def export_checkout(root: Path) -> None:
    """Copy what a clone would hold if everything were committed."""
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    for name in subprocess.check_output(listing, cwd=ROOT, text=True).split("\0"):
        if (ROOT / name).is_file():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, root / name)


def install_commit(commit: str, root: Path) -> Path:
    """Return the Python that has it. Raise LookupError if the checkout lacks that commit."""
    export_commit(commit, root)
    python = root / ".venv" / "bin" / "python"
    install = ["pip", "install", "--python", str(python), "--no-deps"]
    for arguments in (
        ["venv", "--python", sys.executable],
        [*install, "--require-hashes", "-r", "stacks/locks/python-lab.txt"],
        [*install, "--editable", "."],
    ):
        subprocess.run([find_uv_bin(), "--quiet", *arguments], cwd=root, env=uv_environment(root), check=True)
    return python
