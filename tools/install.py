"""Make .venv from a lock: `python3 tools/install.py lab|test`. Runs before anything is installed."""

import subprocess
import sys
import venv
from pathlib import Path

VENV = Path(".venv")


def install(lock: str) -> None:
    if sys.version_info < (3, 11):  # noqa: UP036 - this is what tells the user so
        sys.exit(
            f"lineage-lab needs Python 3.11 or later, not {sys.version.split()[0]}. Try `make PYTHON=python3.11`."
        )
    python = str(VENV / "bin" / "python")
    if not (VENV / "bin" / "pip").exists():
        try:
            venv.create(VENV, with_pip=True, symlinks=True)
        except (subprocess.CalledProcessError, SystemExit):
            sys.exit(
                "This Python cannot make a virtual environment. On Debian and Ubuntu, install python3-venv."
            )
    print("Installing lineage-lab into .venv")
    # pip, since it is what the user's mirror, proxy and CA settings are made for.
    pip = [python, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", "--no-deps"]
    for arguments in (["--require-hashes", "-r", f"stacks/locks/python-{lock}.txt"], ["--editable", "."]):
        if subprocess.call([*pip, *arguments]) != 0:
            sys.exit("The installation failed. Check the network and pip's settings, then run make again.")
    # The tests' lock holds the lab's.
    for stamp in {"installed", "installed" if lock == "lab" else f"installed-{lock}"}:
        (VENV / stamp).touch()


if __name__ == "__main__":
    install(sys.argv[1])
