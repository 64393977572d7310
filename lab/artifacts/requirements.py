"""Install the packages that a user's pipeline requires, at versions that fit its engine's own."""

import re
from pathlib import Path

from lab.artifacts import pypi
from lab.artifacts.platforms import Platform
from lab.artifacts.recipes import Requirements
from lab.artifacts.repository import without_secrets
from lab.core.errors import InputError, ServiceError
from lab.core.files import write_atomically
from lab.core.programs import run_program

# A line of a lock, without its hashes.
_PIN = re.compile(r"^(([\w.-]+)==.*?)\s*\\?$", re.MULTILINE)


def install(recipe: Requirements, folder: Path, platform: Platform, *, python: Path, uv_cache: Path) -> None:
    """Fill `folder` as for an engine, less the packages that the engine has."""
    try:
        lock = _resolve(recipe, platform, python, uv_cache)
        pypi.install(lock, folder, platform, python=python, uv_cache=uv_cache / "cache")
        pypi.compile_bytecode(folder, python, seldom_imported=True)
    except ServiceError as error:
        said = without_secrets(error.cause).partition("\n")[2] or error.cause
        cause = (
            f"The requirements of {recipe.pipeline} ({', '.join(recipe.wanted)}) cannot be installed:\n{said}"
        )
        if re.search("No solution found|Couldn't parse requirement|Failed to build", said):
            fit = " They must agree with the engine's own packages." if recipe.beside else ""
            raise InputError(cause, f"Check their names and versions.{fit}") from None
        raise ServiceError(cause, "Check the network and your mirror settings (docs/downloads.md).") from None


def _resolve(recipe: Requirements, platform: Platform, python: Path, scratch: Path) -> Path:
    from uv import find_uv_bin

    pins = _PIN.findall(recipe.beside.read_text("utf-8")) if recipe.beside else []
    write_atomically(scratch / "requirements.in", "\n".join(recipe.wanted))
    write_atomically(scratch / "engine.txt", "\n".join(line for line, _ in pins))
    lock = scratch / "requirements.txt"
    command = [
        *(find_uv_bin(), "pip", "compile", "--quiet", "--generate-hashes", "--no-header", "--no-annotate"),
        *("--python", str(python), "--python-platform", platform.wheels, "--cache-dir", "cache"),
        *("requirements.in", "--constraint", "engine.txt"),
        *(f"--no-emit-package={name}" for _, name in pins),
        *("--upgrade", "--output-file", lock.name),
    ]
    run_program(command, folder=scratch, environment=pypi.uv_environment(scratch), timeout_s=1800)
    return lock
