"""Maven's own resolver chooses the dependencies of a coordinate.

The lab hands it every POM, so only the user's repository is asked, whichever others a POM names.
"""

import re
import subprocess
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

from lab.artifacts.maven import repository_path
from lab.core.errors import ServiceError
from lab.core.programs import last_lines
from lab.resources import STACKS

_RESOLVER = STACKS / "resolver" / "Resolver.java"


def resolve(
    coordinates: Sequence[str], download: Callable[[str], Path], *, jdk: Path, maven: Path
) -> list[str]:
    """Return the coordinates with all that they need at run time. `download` takes a repository path."""
    libraries = next(maven.rglob("maven-resolver-api-*.jar")).parent
    java = [f"{jdk}/bin/java", "-XX:TieredStopAtLevel=1", "-Dfile.encoding=UTF-8", "-cp", f"{libraries}/*"]
    jars, said = [], []
    with (
        tempfile.TemporaryDirectory() as empty,
        subprocess.Popen(
            [*java, _RESOLVER, empty, *coordinates],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
            env={"LC_ALL": "C.UTF-8"},
        ) as resolver,
    ):
        assert resolver.stdout
        try:
            for line in resolver.stdout:
                match line.split():
                    case ["jar", coordinate]:
                        jars.append(coordinate)
                    case ["pom", coordinate]:
                        print(download(repository_path(f"{coordinate}@pom")), file=resolver.stdin, flush=True)
                    case ["versions", *words] if words[0].count(":") == 2:
                        print(*_versions(words[0], download), file=resolver.stdin, flush=True)
                    case _:
                        said.append(line)
        except BaseException:
            resolver.kill()
            raise
    if resolver.returncode != 0:
        error = last_lines("".join(said), 6)
        raise ServiceError(
            f"Maven cannot resolve the dependencies of {', '.join(coordinates)}:\n{error}",
            "List the jars one by one, without ?transitive=true.",
        )
    return jars


def _versions(coordinate: str, download: Callable[[str], Path]) -> list[str]:
    group, artifact, _ = coordinate.split(":")
    listing = download(f"{group.replace('.', '/')}/{artifact}/maven-metadata.xml").read_text(
        "utf-8", "replace"
    )
    return [
        each for each in re.findall(r"<version>\s*([\w.+-]+)\s*<", listing) if not each.endswith("SNAPSHOT")
    ]
