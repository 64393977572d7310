"""This module reads the pinned versions and their lock files."""

import functools
import hashlib
import tomllib
from pathlib import Path

import msgspec

from lab.resources import STACKS

LOCKS = STACKS / "locks"


class ProgramPin(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    spec: str
    alone: bool = False


class JarsPin(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    with_dependencies: tuple[str, ...] = ()
    without: tuple[str, ...] = ()
    alone: tuple[str, ...] = ()
    module: str | None = None
    unlocked: tuple[str, ...] = ()


class Pins(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    version: int
    programs: dict[str, ProgramPin]
    packages: dict[str, tuple[str, ...]]
    jars: dict[str, JarsPin]
    images: dict[str, str]


class Lock(msgspec.Struct, frozen=True):
    """A lock holds sets of files, each a coordinate or a channel path with its SHA-256, and no host."""

    version: int
    sets: dict[str, dict[str, str]]


@functools.cache
def pins() -> Pins:
    return msgspec.convert(tomllib.loads((STACKS / "versions.toml").read_text("utf-8")), Pins)


@functools.cache
def locked(name: str) -> dict[str, dict[str, str]]:
    """Return the sets of a lock file, or none for a platform that has no such file."""
    path = LOCKS / f"{name}.json"
    return msgspec.json.decode(path.read_bytes(), type=Lock).sets if path.exists() else {}


def requirements_lock(name: str) -> Path:
    return LOCKS / f"python-{name}.txt"


def digest_of(*parts: object) -> str:
    """Return a short name for the given plain values, which changes when any of them does."""
    return hashlib.sha256(msgspec.json.encode(parts, enc_hook=str, order="sorted")).hexdigest()[:16]
