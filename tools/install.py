"""Make .venv from a lock: `python3 tools/install.py lab|test`. Runs before anything is installed."""

import shutil
import subprocess
import sys
import venv
from importlib.util import find_spec
from pathlib import Path

VENV = Path(".venv")
PYTHON = str(VENV / "bin" / "python")


def _works(command: "list[str]") -> bool:
    try:
        return subprocess.run(command, capture_output=True).returncode == 0
    except OSError:
        return False


def _prepare() -> "list[str]":
    """Make the environment if need be, and return the command of a pip that installs into it."""
    own_pip = [PYTHON, "-m", "pip"]
    if _works([*own_pip, "--version"]):
        return own_pip
    if not _works([PYTHON, "-c", ""]):
        # Its links point to a Python that is gone, and would be kept.
        for link in (VENV / "bin").glob("python*"):
            link.unlink()
        venv.create(VENV, symlinks=True)
    if find_spec("ensurepip") and _works([PYTHON, "-m", "ensurepip"]):
        return own_pip
    # Debian's Python has no ensurepip, but any pip from 22.3 on can install for another Python.
    for pip in ([sys.executable, "-m", "pip"], *([name] for name in ("pip3", "pip") if shutil.which(name))):
        if _works([*pip, "--python", PYTHON, "--version"]):
            return [*pip, "--python", PYTHON]
    sys.exit(
        "This Python has neither ensurepip nor pip 22.3 or later, so it can install nothing.\n"
        "On Debian and Ubuntu, run `sudo apt install python3-venv`, then make again."
    )


def install(lock: str) -> None:
    if sys.version_info < (3, 11):  # noqa: UP036 - this is what tells the user so
        found = sys.version.split()[0]
        sys.exit(f"lineage-lab needs Python 3.11 or later, not {found}. Try `make PYTHON=python3.11`.")
    # pip, since it is what the user's mirror, proxy and CA settings are made for.
    pip = [*_prepare(), "install", "--quiet", "--disable-pip-version-check", "--no-deps"]
    print("Installing lineage-lab into .venv", flush=True)
    for arguments in (["--require-hashes", "-r", f"stacks/locks/python-{lock}.txt"], ["--editable", "."]):
        if subprocess.call([*pip, *arguments]) != 0:
            sys.exit("The installation failed. Check the network and pip's settings, then run make again.")
    # The tests' lock holds the lab's.
    for stamp in {"installed", "installed" if lock == "lab" else f"installed-{lock}"}:
        (VENV / stamp).touch()


if __name__ == "__main__":
    install(sys.argv[1])
