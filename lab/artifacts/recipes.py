"""A recipe says what each artifact is made of.

An artifact is a folder, named after a digest of its recipe.
"""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from lab.artifacts.pins import ProgramPin, locked, pins, requirements_lock

# After a coordinate, this asks for its dependencies too. It is spelled as in Spark's ADD JAR.
TRANSITIVE = "?transitive=true"


@dataclass(frozen=True)
class Program:
    pin: ProgramPin


@dataclass(frozen=True)
class Packages:
    lock: Path


@dataclass(frozen=True)
class Requirements:
    """These are a pipeline's own packages, for the engine whose lock is `beside`.

    Without a lock they are for the lab's own Python, on this machine wherever the servers run.
    """

    pipeline: str
    wanted: tuple[str, ...]
    beside: Path | None = None


@dataclass(frozen=True)
class Jars:
    """This recipe takes jars from Maven, each with its SHA-256 if that is locked, and the user's files."""

    coordinates: tuple[tuple[str, str | None], ...] = ()
    files: tuple[Path, ...] = ()
    # Coordinates that bring their dependencies.
    transitive: tuple[str, ...] = ()


@dataclass(frozen=True)
class JavaBuild:
    """This recipe compiles our own sources into one jar, which lies beside the jars of `bundles`."""

    sources: Path
    compiles_against: str
    bundles: str | None = None


Recipe = Program | Packages | Requirements | Jars | JavaBuild


def pinned_recipes() -> dict[str, Recipe]:
    """Return the recipes of stacks/versions.toml. Components add those that are built from sources."""
    recipes: dict[str, Recipe] = {name: Program(pin) for name, pin in pins().programs.items()}
    recipes |= {name: Packages(requirements_lock(name)) for name in pins().packages}
    for name, pin in pins().jars.items():
        unlocked = [(coordinate, None) for coordinate in pin.unlocked]
        recipes[name] = Jars((*locked("maven").get(name, {}).items(), *unlocked))
    return recipes


def user_jars(entries: Iterable[str | Path]) -> Jars:
    """Make a recipe for coordinates, and for paths to jars or to folders of jars."""
    coordinates: list[str] = []
    files: list[Path] = []
    for entry in entries:
        if isinstance(entry, str):
            coordinates.append(entry)
        else:
            files += sorted(entry.rglob("*.jar")) if entry.is_dir() else [entry]
    transitive = tuple(each.removesuffix(TRANSITIVE) for each in coordinates if each.endswith(TRANSITIVE))
    alone = (each for each in coordinates if not each.endswith(TRANSITIVE))
    return Jars(with_known_hashes(alone), tuple(files), transitive)


def with_known_hashes(coordinates: Iterable[str]) -> tuple[tuple[str, str | None], ...]:
    known = {coordinate: sha256 for jars in locked("maven").values() for coordinate, sha256 in jars.items()}
    return tuple((each, known.get(each)) for each in coordinates)


def content_digest(root: Path) -> str:
    """Return a digest of the names and contents of the files under `root`."""
    digest = hashlib.sha256()
    for path in sorted(root.rglob("*")) if root.is_dir() else [root]:
        if path.is_file() and "__pycache__" not in path.parts:
            digest.update(f"{path.relative_to(root).as_posix()}\0".encode())
            digest.update(hashlib.sha256(path.read_bytes()).digest())
    return digest.hexdigest()
