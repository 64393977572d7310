"""The cache knows where artifacts are, and whether they are whole. It never touches the network."""

import json
import sys
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from lab.artifacts.pins import digest_of, locked
from lab.artifacts.platforms import Platform, host_platform
from lab.artifacts.recipes import Jars, JavaBuild, Packages, Program, Recipe, Requirements, content_digest
from lab.core.files import write_atomically

# Jars lie one folder down, so that an artifact can be an entry of Connect's plugin path.
JARS = "jars"
_SEAL = ".complete.json"


@dataclass(frozen=True)
class Cache:
    """A cache holds the artifacts of one platform.

    `install_root` is the folder of an image that they will run from.
    """

    root: Path
    recipes: Mapping[str, Recipe]
    platform: Platform
    install_root: str | None = None

    @property
    def on_host(self) -> "Cache":
        """Return the same cache, for the tools that must run here to build what runs elsewhere."""
        return replace(self, platform=host_platform(), install_root=None)

    def path(self, name: str) -> Path:
        return self.root / "v1" / "artifacts" / f"{name}-{digest_of(self._identity(name))}"

    def prefix(self, name: str) -> str:
        return f"{self.install_root}/{name}" if self.install_root else str(self.path(name))

    def folder(self, purpose: str) -> Path:
        return self.root / "v1" / purpose

    def has(self, name: str) -> bool:
        folder = self.path(name)
        try:
            return bool(json.loads((folder / _SEAL).read_bytes()) == _jar_stamps(folder))
        except (OSError, ValueError):
            return False

    def missing(self, names: Iterable[str]) -> list[str]:
        return sorted(name for name in set(names) if not self.has(name))

    def _identity(self, name: str) -> object:
        match self.recipes[name]:
            case Program(pin):
                files = locked(f"conda-{self.platform.conda}").get(name)
                # A program holds the path that it was installed for, so a moved cache needs it anew.
                return [pin, files, self.platform.conda, self.install_root or self.root]
            case Packages(lock):
                return [content_digest(lock), self.platform.wheels]
            case Requirements(_, wanted, beside):
                if beside:
                    return [wanted, content_digest(beside), self.platform.wheels]
                # The packages' scripts name the interpreter.
                return [wanted, sys.executable, sys.implementation.cache_tag]
            case Jars(coordinates, files, transitive):
                return [coordinates, [(path, *_stamp(path)) for path in files], *transitive]
            case JavaBuild(sources, compiles_against, bundles):
                return [
                    content_digest(sources),
                    [self._identity(each) for each in (compiles_against, bundles) if each],
                ]


def seal(folder: Path) -> None:
    """Mark an artifact as whole. A jar that changes afterwards breaks the seal, and is fetched again."""
    write_atomically(folder / _SEAL, json.dumps(_jar_stamps(folder)))


def _stamp(path: Path) -> list[int]:
    status = path.stat()
    return [status.st_size, status.st_mtime_ns]


def _jar_stamps(folder: Path) -> dict[str, list[int]]:
    return {jar.name: _stamp(jar) for jar in (folder / JARS).glob("*.jar")}
