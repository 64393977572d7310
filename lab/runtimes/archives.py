"""Class-data-sharing archives, which nearly halve the CPU time of a JVM's start.

They are made once for each cache, from the lists in stacks/classes/. A JVM ignores an archive
that is missing or does not fit, so nothing but speed depends on them.
"""

import functools
import lzma
import os
import shutil
import threading
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from lab.artifacts.cache import Cache
from lab.artifacts.pins import digest_of
from lab.core.errors import ServiceError
from lab.core.progress import Progress
from lab.core.steps import Step, run_steps
from lab.resources import STACKS
from lab.services.declaration import ClassPath

CLASS_LISTS = STACKS / "classes"
# Each takes a core and about 1 GiB.
_AT_ONCE = 2

# Takes a class path, the list of its classes, and the archive to write.
Dump = Callable[[ClassPath, Path, Path], None]


def _class_list(class_path: ClassPath) -> Path:
    return CLASS_LISTS / f"{class_path.name}.txt.xz"


@dataclass(frozen=True)
class Archives:
    """`place` tells apart the places that the same artifacts run from: the cache, or one image."""

    cache: Cache
    place: str = ""

    def path(self, class_path: ClassPath) -> Path:
        # A JVM compares the jars' times with the archive's, so an artifact fetched again needs a new one.
        folders = [self.cache.path(name) for name in ("jdk", *(name for name, _ in class_path.folders))]
        stamps = [(folder, folder.stat().st_mtime_ns) for folder in folders if folder.exists()]
        listed = _class_list(class_path)
        digest = digest_of(class_path.folders, stamps, self.place, listed.exists() and listed.stat().st_size)
        return self.cache.folder("archives") / f"{class_path.name}-{digest}.jsa"

    def existing(self, class_path: ClassPath) -> Path | None:
        path = self.path(class_path)
        return path if path.exists() and path.stat().st_size else None

    def make(self, class_paths: Iterable[ClassPath], dump: Dump, progress: Progress) -> None:
        missing = [
            each for each in class_paths if _class_list(each).exists() and not self.path(each).exists()
        ]
        if not missing:
            return
        progress.say(f"Preparing quicker starts for {', '.join(sorted(each.name for each in missing))}, once")
        slots = threading.Semaphore(min(_AT_ONCE, os.cpu_count() or 1))
        run_steps(
            {each.name: Step(functools.partial(self._make, each, dump, slots, progress)) for each in missing}
        )

    def _make(
        self, class_path: ClassPath, dump: Dump, slots: threading.Semaphore, progress: Progress
    ) -> None:
        from filelock import FileLock

        path = self.path(class_path)
        scratch = path.with_name(f".{path.name}.part")
        path.parent.mkdir(parents=True, exist_ok=True)
        with slots, FileLock(path.with_name(f".{path.name}.lock")):
            if path.exists():
                return
            shutil.rmtree(scratch, ignore_errors=True)
            scratch.mkdir()
            (scratch / "classes").write_bytes(lzma.decompress(_class_list(class_path).read_bytes()))
            try:
                dump(class_path, scratch / "classes", scratch / "archive")
                (scratch / "archive").chmod(0o444)
                (scratch / "archive").replace(path)
            except ServiceError as error:
                progress.warn(f"{class_path.name} will start more slowly: {error.cause}")
                # So that it is not tried at every start.
                path.touch()
            finally:
                shutil.rmtree(scratch, ignore_errors=True)
