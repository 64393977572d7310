"""Make .venv from a lock: `python3 tools/install.py lab|test`. Runs before anything is installed."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
import venv
from importlib.util import find_spec
from pathlib import Path

VENV = Path(".venv")
PYTHON = str(VENV / "bin" / "python")
# What tools/uv_install.py needs: requirements of a lock, with the indented lines of their hashes.
_UV_AND_CERTIFI = re.compile(r"^(?:uv|certifi)==.*\n(?:[ \t].*\n)*", re.MULTILINE)
_NEVER_IMPORTED = "/(pip|hive_metastore|pygments/lexers|tests)/"


def _works(command: "list[str]") -> bool:
    try:
        return subprocess.run(command, capture_output=True).returncode == 0
    except OSError:
        return False


def _make_environment() -> None:
    if not (_works([PYTHON, "-c", ""]) and (VENV / "pyvenv.cfg").exists()):
        # Its links point to a Python that is gone, and would be kept.
        for link in (VENV / "bin").glob("python*"):
            link.unlink()
        venv.create(VENV, symlinks=True)


def _pip_wheel() -> "list[str]":
    """Return the wheel that ensurepip would install, if there is one."""
    ensurepip = find_spec("ensurepip")
    if not (ensurepip and ensurepip.origin):
        return []
    folders = [sysconfig.get_config_var("WHEEL_PKG_DIR"), Path(ensurepip.origin).with_name("_bundled")]
    return [str(wheel) for folder in folders if folder for wheel in Path(folder).glob("pip-*.whl")][:1]


def _pip() -> "list[str]":
    """Return the command of a pip that installs into the environment."""
    # Straight from its wheel: running ensurepip takes as long as all the rest.
    for wheel in _pip_wheel():
        return [PYTHON, f"{wheel}/pip"]
    # Debian's Python has no ensurepip, but any pip from 22.3 on can install for another Python.
    for pip in ([sys.executable, "-m", "pip"], *([name] for name in ("pip3", "pip") if shutil.which(name))):
        if _works([*pip, "--python", PYTHON, "--version"]):
            return [*pip, "--python", PYTHON]
    if _works([PYTHON, "-m", "pip", "--version"]):
        return [PYTHON, "-m", "pip"]
    sys.exit(
        "This Python has neither ensurepip nor pip 22.3 or later, so it can install nothing.\n"
        "On Debian and Ubuntu, run `sudo apt install python3-venv`, then make again."
    )


def _run_pip(pip: "list[str]", *arguments: str) -> None:
    options = ["--quiet", "--disable-pip-version-check", "--no-deps", "--no-compile"]
    # pip ends in a traceback if Ctrl-C comes while it starts, so its words wait until it has failed.
    result = subprocess.run([*pip, "install", *options, *arguments], stderr=subprocess.PIPE)
    if result.returncode:
        sys.stderr.buffer.write(result.stderr)
        sys.exit("The installation failed. Check the network and pip's settings, then run make again.")


def install(lock: str) -> None:
    if sys.version_info < (3, 11):  # noqa: UP036 - this is what tells the user so
        found = sys.version.split()[0]
        sys.exit(f"lineage-lab needs Python 3.11 or later, not {found}. Try `make PYTHON=python3.11`.")
    _make_environment()
    pip = _pip()
    print("Installing lineage-lab into .venv", flush=True)
    # Both installers take a package for whole once its metadata is there, which may be before its code is.
    anew = any(VENV.glob("installing-*"))
    for stamp in VENV.glob("installed*") if anew else ():
        stamp.unlink()
    requirements = Path(f"stacks/locks/python-{lock}.txt")
    # This file marks the installation as unfinished, too.
    first = VENV / f"installing-{lock}"
    first.write_text("".join(_UV_AND_CERTIFI.findall(requirements.read_text("utf-8"))), "utf-8")
    locked = ["--require-hashes", "-r", str(requirements)]
    # An activated environment without a pip of its own would leave `pip install` to the system's.
    own_pip = _pip_wheel() if anew or not (VENV / "bin" / "pip").exists() else []
    unlocked = [*own_pip, "--editable", "."]
    # pip comes first and last, since it is what the user's mirror, proxy and CA settings are made for.
    _run_pip(pip, *["--ignore-installed"] * anew, "--require-hashes", "-r", str(first))
    uv = [PYTHON, "-m", "tools.uv_install", *["--reinstall"] * anew]
    if not (_works([*uv, *locked]) and _works([*uv, *unlocked])):
        print("Using pip, which is slower: uv cannot install with these settings", flush=True)
        for arguments in (locked, unlocked):
            _run_pip(pip, *["--ignore-installed"] * anew, *arguments)
    # The lab imports a small part of its packages, so compiling is left to the first import, if that may.
    if os.environ.get("PYTHONDONTWRITEBYTECODE"):
        _works([PYTHON, "-m", "compileall", "-j0", "-qq", "-x", _NEVER_IMPORTED, str(VENV / "lib")])
    # The tests' lock holds the lab's.
    for name in {"lab", lock}:
        (VENV / f"installing-{name}").unlink(missing_ok=True)
        (VENV / ("installed" if name == "lab" else f"installed-{name}")).touch()


if __name__ == "__main__":
    try:
        install(sys.argv[1])
    except KeyboardInterrupt:
        print("Interrupted.", file=sys.stderr)
        sys.exit(130)
