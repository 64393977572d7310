"""uv installs the engines' Python packages from a lock with hashes.

The lab's own installer imports this before it has the lab's dependencies.
"""

import configparser
import os
import re
import sys
from pathlib import Path

from lab.artifacts.platforms import LINUX_X86_64, MACOS_ARM, Platform, host_platform
from lab.artifacts.trust import joined_bundle, user_bundles
from lab.core.errors import InputError, ServiceError
from lab.core.files import write_atomically
from lab.core.programs import run_program

ENGINE_PYTHON = "3.11"
# A requirement of a lock, with the indented lines of its hashes.
_BEAM = re.compile(r"^apache-beam==.*\n(?:[ \t].*\n)*", re.MULTILINE)
# Three quarters of PyFlink's dependencies by size. Only process mode and pandas UDFs need them.
_SELDOM_IMPORTED = "apache_beam|bson|dns|grpc|numpy|pandas|pymongo|redis|setuptools"
# Spark's and Flink's jars come in source packages, which setuptools builds.
_BUILD_SETTINGS = """
# Deflating them into a wheel, which is unpacked at once, would take most of the installation's time.
[bdist_wheel]
compression = stored
# A jar that an interrupted build copied in part is newer than its source, and would be kept.
[build]
force = 1
[install]
force = 1
"""


def uv_environment(scratch: Path) -> dict[str, str]:
    """uv reads its own settings but not pip's, where most users keep their mirror."""
    pip = pip_settings()
    inherited = {
        "UV_DEFAULT_INDEX": None if "UV_INDEX_URL" in os.environ else pip.get("index-url"),
        "UV_EXTRA_INDEX_URL": " ".join(pip.get("extra-index-url", "").split()),
        "UV_INSECURE_HOST": " ".join(pip.get("trusted-host", "").split()),
        "HTTPS_PROXY": pip.get("proxy"),
        "HTTP_PROXY": pip.get("proxy"),
        "UV_SYSTEM_CERTS": "true",
        "UV_HTTP_TIMEOUT": "300",
        "UV_HTTP_RETRIES": "6",
    }
    environment = {name: value for name, value in inherited.items() if value} | dict(os.environ)
    if pip.get("cert") or user_bundles():
        # uv reads this one variable, and then trusts nothing else.
        bundle = scratch / "authorities.pem"
        write_atomically(bundle, joined_bundle(os.path.expanduser(pip.get("cert", ""))))  # noqa: PTH111
        environment["SSL_CERT_FILE"] = str(bundle)
    return environment


def pip_settings() -> dict[str, str]:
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
    # This is how pip is told to read no file at all.
    for file in [] if files[-1] == os.devnull else files:
        try:
            parser.read(str(file), encoding="utf-8-sig")
        except (configparser.Error, UnicodeDecodeError):
            # The error would quote the line, which may hold a password.
            raise InputError(f"{file} is not an INI file in UTF-8.", "Mend your pip settings.") from None
    settings = {
        key.replace("_", "-"): value
        for section in ("global", "install")
        if parser.has_section(section)
        for key, value in parser.items(section)
    }
    variables = {name: value for name, value in os.environ.items() if name.startswith("PIP_")}
    return settings | {name[4:].lower().replace("_", "-"): value for name, value in variables.items()}


def requirements_by_platform(lock: str, platform: Platform) -> dict[Platform, str]:
    """Split a lock by the platform whose wheels are to be installed.

    The Beam that PyFlink wants has no wheel for Apple silicon. Its Linux wheel holds all of its Python, and
    both Beam and PyFlink do without its compiled modules, which only speed up process mode.
    """
    if platform == MACOS_ARM and (beam := _BEAM.search(lock)):
        return {LINUX_X86_64: beam[0], platform: lock.replace(beam[0], "")}
    return {platform: lock}


def install(lock: Path, folder: Path, platform: Platform, *, python: Path, uv_cache: Path) -> None:
    """Fill `folder`, which can be moved and is used through PYTHONPATH. `python` runs on this host."""
    from uv import find_uv_bin

    from lab.artifacts.repository import without_secrets

    environment = uv_environment(uv_cache)
    if platform != host_platform() or platform == MACOS_ARM:
        # crcmod has no wheel. With no compiler it builds as pure Python, which suits any platform.
        environment["CC"] = "false"
    # Old source packages may import pkg_resources while they build, which setuptools 82 dropped.
    build_constraints = uv_cache / "build-constraints.txt"
    write_atomically(build_constraints, "setuptools<81\n")
    build_settings = uv_cache / "setuptools.cfg"
    write_atomically(build_settings, _BUILD_SETTINGS)
    environment.setdefault("DIST_EXTRA_CONFIG", str(build_settings.resolve()))
    for wheels_of, requirements in requirements_by_platform(lock.read_text("utf-8"), platform).items():
        write_atomically(uv_cache / lock.name, requirements)
        try:
            run_program(
                [
                    *(find_uv_bin(), "pip", "install", "--quiet", "--require-hashes", "--no-deps"),
                    *("--python", python, "--python-platform", wheels_of.wheels, "--cache-dir", uv_cache),
                    *("--target", folder),
                    # As URLs, since uv splits these options at spaces.
                    *("--requirement", (uv_cache / lock.name).resolve().as_uri()),
                    *("--build-constraint", build_constraints.resolve().as_uri()),
                ],
                folder=lock.parent,
                environment=environment,
                timeout_s=3600,
            )
        except ServiceError as error:
            raise ServiceError(
                without_secrets(error.cause),
                "Check the network and your pip or uv mirror settings (docs/downloads.md), then try again.",
            ) from None


def compile_bytecode(folder: Path, python: Path, *, seldom_imported: bool) -> None:
    """Compile the packages in `folder`. Those left out are compiled by the job that first imports them."""
    # The packages' own tests and examples hold files that are not meant to compile.
    skipped = "/(tests?|examples)/" if seldom_imported else f"/(tests?|examples)/|^\\./({_SELDOM_IMPORTED})/"
    # Hash-checked files survive being copied into an image.
    options = ["-qq", "-j0", "-x", skipped, "--invalidation-mode", "unchecked-hash"]
    # A file that does not compile is no failure, and the command's exit code would make it one.
    script = "import compileall; compileall.main()"
    run_program([python, "-I", "-c", script, *options, "."], folder=folder, timeout_s=900)
