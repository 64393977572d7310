"""This module says what each artifact is made from, and whether that is at hand, with no network."""

from pathlib import Path

import msgspec

from lab.artifacts.cache import Cache
from lab.artifacts.downloads import CHECKSUM_SUFFIX
from lab.artifacts.maven import repository_path
from lab.artifacts.pins import digest_of, locked
from lab.artifacts.recipes import Jars, JavaBuild, Packages, Program, Requirements, with_known_hashes


def solution_file(cache: Cache, program: Program) -> Path:
    """Return the file that stands in for the lock on a platform that has none."""
    return cache.folder("downloads") / "solved" / f"{digest_of(program.pin, cache.platform.conda)}.json"


def known_program_files(cache: Cache, name: str) -> dict[str, str] | None:
    """Return channel paths with their SHA-256, or None if the channel has yet to be asked."""
    program = cache.recipes[name]
    assert isinstance(program, Program)
    if files := locked(f"conda-{cache.platform.conda}").get(name):
        return files
    try:
        return msgspec.json.decode(solution_file(cache, program).read_bytes(), type=dict[str, str])
    except (FileNotFoundError, msgspec.DecodeError):
        return None


def resolution_file(cache: Cache, jars: Jars) -> Path:
    """Return the file that keeps Maven's choice of dependencies, so that it is made once."""
    return cache.folder("downloads") / "solved" / f"maven-{digest_of(jars.transitive)}.json"


def known_jars(cache: Cache, jars: Jars) -> tuple[tuple[str, str | None], ...] | None:
    """Return every coordinate with its SHA-256 if that is locked, or None if Maven has yet to be asked."""
    if not jars.transitive:
        return jars.coordinates
    try:
        resolved = msgspec.json.decode(resolution_file(cache, jars).read_bytes(), type=list[str])
    except (FileNotFoundError, msgspec.DecodeError):
        return None

    def unversioned(coordinate: str) -> list[str]:
        group, artifact, _, *classifier = coordinate.split(":")
        return [group, artifact, *classifier]

    # A jar that is listed by itself replaces the version that another would bring.
    listed = [unversioned(each) for each, _ in jars.coordinates]
    return jars.coordinates + with_known_hashes(each for each in resolved if unversioned(each) not in listed)


def downloads_of(cache: Cache, name: str) -> list[Path]:
    """List the files that the artifact is made from, with the checksums of those that are not locked."""
    folder = cache.folder("downloads")
    match cache.recipes[name]:
        case Program() as program:
            is_locked = name in locked(f"conda-{cache.platform.conda}")
            packages = [folder / "conda" / path for path in known_program_files(cache, name) or ()]
            return packages if is_locked else [solution_file(cache, program), *packages]
        case Jars() as jars:
            return [resolution_file(cache, jars)] * bool(jars.transitive) + [
                folder / "maven" / f"{repository_path(coordinate)}{suffix}"
                for coordinate, sha256 in known_jars(cache, jars) or ()
                for suffix in ([""] if sha256 else ["", CHECKSUM_SUFFIX])
            ]
    return []


def tools_of(cache: Cache, name: str) -> list[tuple[Cache, str]]:
    """List the artifacts that our own sources are compiled with."""
    build = cache.recipes[name]
    if not isinstance(build, JavaBuild):
        return []
    jars = [(cache, each) for each in (build.compiles_against, build.bundles) if each]
    return [(cache.on_host, "jdk"), *jars]


def needs_network(cache: Cache, name: str) -> bool:
    return not cache.has(name) and (
        isinstance(cache.recipes[name], Packages | Requirements)
        or not all(path.exists() for path in downloads_of(cache, name))
        or any(needs_network(*tool) for tool in tools_of(cache, name))
    )
