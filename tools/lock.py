"""Write stacks/locks/ from stacks/versions.toml: `python -m tools.lock [conda] [python] [maven]`."""

import hashlib
import json
import re
import sys
import tempfile
from pathlib import Path

from uv import find_uv_bin

from lab.artifacts import conda, maven, pypi
from lab.artifacts.cache import Cache
from lab.artifacts.downloads import Downloads
from lab.artifacts.fetching import Fetcher
from lab.artifacts.pins import LOCKS, JarsPin, pins, requirements_lock
from lab.artifacts.platforms import LINUX_X86_64, host_platform
from lab.artifacts.recipes import pinned_recipes
from lab.core.programs import run_program
from lab.core.progress import Progress
from lab.definition.settings import read_settings
from lab.resources import CONNECTORS, ROOT
from tools.mvn import maven_command

_DEPENDENCY_PLUGIN = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1"


def _write(name: str, sets: dict[str, dict[str, str]]) -> None:
    (LOCKS / f"{name}.json").write_text(
        json.dumps({"version": 1, "sets": sets}, indent=1, sort_keys=True) + "\n"
    )


def lock_conda(scratch: Path) -> None:
    solved = {name: conda.solve(pin, LINUX_X86_64, scratch) for name, pin in pins().programs.items()}
    _write(f"conda-{LINUX_X86_64.conda}", solved)


def lock_python(scratch: Path) -> None:
    def compile_lock(lock: Path, *arguments: str | Path) -> None:
        options = ["--quiet", "--universal", "--generate-hashes", "--no-header", "--no-annotate"]
        command = [find_uv_bin(), "pip", "compile", *options, "--python-version", pypi.ENGINE_PYTHON]
        run_program(
            [*command, *arguments, "-o", lock], environment=pypi.uv_environment(scratch), timeout_s=1800
        )

    ours = requirements_lock("lab")
    compile_lock(ours, ROOT / "pyproject.toml")
    compile_lock(requirements_lock("test"), ROOT / "pyproject.toml", "--all-extras", "--constraint", ours)
    for name, requirements in pins().packages.items():
        (scratch / "requirements.in").write_text("\n".join(requirements))
        # The journal is our own code, and runs on the same versions in a container as outside.
        constraint: list[str | Path] = ["--constraint", ours] if name == "journal" else []
        compile_lock(requirements_lock(name), scratch / "requirements.in", *constraint)


def _as_dependency(coordinate: str) -> str:
    parts = zip(("groupId", "artifactId", "version", "classifier"), coordinate.split(":"), strict=False)
    return f"<dependency>{''.join(f'<{tag}>{value}</{tag}>' for tag, value in parts)}</dependency>"


def _resolve(pin: JarsPin, scratch: Path) -> list[str]:
    if pin.module:
        pom = CONNECTORS / pin.module / "pom.xml"
    elif pin.with_dependencies:
        dependencies = "".join(map(_as_dependency, pin.with_dependencies))
        pom = scratch / "pom.xml"
        pom.write_text(
            "<project><modelVersion>4.0.0</modelVersion><groupId>lock</groupId><artifactId>lock</artifactId>"
            f"<version>0</version><dependencies>{dependencies}</dependencies></project>"
        )
    else:
        return list(pin.alone)
    listing = scratch / "dependencies.txt"
    goal = [f"{_DEPENDENCY_PLUGIN}:list", "-DincludeScope=runtime", f"-DoutputFile={listing}"]
    run_program([*maven_command(), "-f", pom, *goal], timeout_s=1800)
    found = re.findall(
        r"^ +(\S+?):(\S+?):jar:(?:([^:\s]+):)?([^:\s]+):(?:compile|runtime)", listing.read_text(), re.M
    )
    return [
        ":".join(filter(None, (group, name, version, kind)))
        for group, name, kind, version in found
        if group not in pin.without
    ]


def lock_maven(scratch: Path) -> None:
    cache = Cache(read_settings().cache, pinned_recipes(), host_platform())
    repository = maven.user_repository(lambda: Fetcher(cache, Progress()).ensure("maven"))
    downloads = Downloads(cache.folder("downloads"), Progress())

    def sha256(coordinate: str) -> str:
        jar = downloads.get(maven.repository_path(coordinate), None, lambda: repository, kind="maven")
        return hashlib.sha256(jar.read_bytes()).hexdigest()

    wanted = {name: _resolve(pin, scratch) for name, pin in pins().jars.items() if not pin.unlocked}
    _write("maven", {name: {each: sha256(each) for each in jars} for name, jars in wanted.items()})


if __name__ == "__main__":
    kinds = {"conda": lock_conda, "python": lock_python, "maven": lock_maven}
    for kind in sys.argv[1:] or kinds:
        with tempfile.TemporaryDirectory() as folder:
            kinds[kind](Path(folder))
