"""Python packages for the engines, installed by uv from a lock with hashes."""

import configparser
import os
import sys
from pathlib import Path

from lab.artifacts.platforms import Platform
from lab.artifacts.trust import user_bundles
from lab.programs import run_program

ENGINE_PYTHON = "3.11"


def uv_environment() -> dict[str, str]:
    """uv reads its own settings but not pip's, where most users keep their mirror."""
    pip = _pip_settings()
    inherited = {
        "UV_DEFAULT_INDEX": None if "UV_INDEX_URL" in os.environ else pip.get("index-url"),
        "UV_EXTRA_INDEX_URL": " ".join(pip.get("extra-index-url", "").split()),
        "UV_INSECURE_HOST": " ".join(pip.get("trusted-host", "").split()),
        "HTTPS_PROXY": pip.get("proxy"),
        "SSL_CERT_FILE": pip.get("cert") or next(iter(user_bundles()), None),
        "UV_SYSTEM_CERTS": "true",
        "UV_HTTP_TIMEOUT": "300",
    }
    return {name: value for name, value in inherited.items() if value} | dict(os.environ)


def _pip_settings() -> dict[str, str]:
    home = Path.home()
    parser = configparser.RawConfigParser(strict=False)
    files = [
        "/etc/xdg/pip/pip.conf",
        "/etc/pip.conf",
        home / ".pip/pip.conf",
        home / "Library/Application Support/pip/pip.conf",
        Path(os.environ.get("XDG_CONFIG_HOME") or home / ".config") / "pip/pip.conf",
        Path(sys.prefix) / "pip.conf",
        os.environ.get("PIP_CONFIG_FILE", ""),
    ]
    parser.read(files, encoding="utf-8")
    settings = {
        key.replace("_", "-"): value
        for section in ("global", "install")
        if parser.has_section(section)
        for key, value in parser.items(section)
    }
    variables = {name: value for name, value in os.environ.items() if name.startswith("PIP_")}
    return settings | {name[4:].lower().replace("_", "-"): value for name, value in variables.items()}


def install(lock: Path, folder: Path, platform: Platform, *, python: Path, uv_cache: Path) -> None:
    """Fill `folder`, which can be moved and is used through PYTHONPATH. `python` runs on this host."""
    from uv import find_uv_bin

    run_program(
        [
            *(find_uv_bin(), "pip", "install", "--quiet", "--require-hashes", "--no-deps"),
            *("--python", python, "--python-platform", platform.wheels, "--cache-dir", uv_cache),
            *("--target", folder, "--requirement", lock.name),
        ],
        folder=lock.parent,
        environment=uv_environment(),
        timeout_s=3600,
        remedy="Check the network and your pip or uv mirror settings (docs/downloads.md), then try again.",
    )
    # Containers cannot write bytecode, and hash-checked files survive being copied into an image.
    # The packages' own tests and examples hold files that are not meant to compile.
    script = (
        "import compileall, py_compile, re, sys; compileall.compile_dir(sys.argv[1], quiet=2, workers=0, "
        "rx=re.compile('/(tests?|examples)/'), "
        "invalidation_mode=py_compile.PycInvalidationMode.UNCHECKED_HASH)"
    )
    run_program([python, "-I", "-c", script, folder], timeout_s=900)
