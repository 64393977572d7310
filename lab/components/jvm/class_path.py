"""A JVM's class path has a class-data-sharing archive, which nearly halves the CPU time of a start.

Archives are made once for each cache, from the lists in stacks/classes/. A JVM ignores an archive
that is missing or does not fit, so nothing but speed depends on them.
"""

import lzma
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path

from lab.artifacts.cache import JARS, Cache
from lab.artifacts.pins import digest_of
from lab.core.errors import ServiceError
from lab.core.progress import Progress
from lab.core.server import WARM_UP_FOLDER, Site
from lab.resources import STACKS
from lab.runtimes.runtime import Runtime

CLASS_LISTS = STACKS / "classes"


@dataclass(frozen=True)
class ClassPath:
    """A class path lists folders of jars, each as an artifact and a path in it.

    JVMs with the same one share an archive.
    """

    name: str
    folders: tuple[tuple[str, str], ...]

    def on(self, site: Site) -> str:
        return ":".join(f"{site.artifact(artifact)}/{folder}/*" for artifact, folder in self.folders)

    def archive_on(self, site: Site) -> str | None:
        path = self._archive(site.cache) if site.cache else None
        return f"{site.warm_ups}/{path.name}" if path and _is_made(path) else None

    def is_missing(self, runtime: Runtime) -> bool:
        return self._class_list.exists() and not _is_made(self._archive(runtime.cache))

    def make(self, runtime: Runtime, progress: Progress) -> None:
        from filelock import FileLock

        path = self._archive(runtime.cache)
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_name(f".{path.name}.lock")):
            if _is_made(path):
                return
            for leftover in path.parent.glob(f".{path.name}*.part"):
                shutil.rmtree(leftover, ignore_errors=True)
            # A new name each time: the JVM of a command that was killed may still write to the last.
            with tempfile.TemporaryDirectory(".part", f".{path.name}.", path.parent) as scratch:
                classes, archive = Path(scratch, "classes"), Path(scratch, "archive")
                classes.write_bytes(lzma.decompress(self._class_list.read_bytes()))
                try:
                    runtime.convert_file(self._dump_command, classes, archive)
                except ServiceError as error:
                    progress.warn(f"{self.name} will start more slowly: {error.cause}")
                else:
                    archive.chmod(0o444)
                    archive.replace(path)

    @property
    def _class_list(self) -> Path:
        return CLASS_LISTS / f"{self.name}.txt.xz"

    def _archive(self, cache: Cache) -> Path:
        # A JVM compares the jars' times with the archive's, so an artifact fetched again needs a new one.
        folders = [cache.path(name) for name in ("jdk", *(name for name, _ in self.folders))]
        stamps = [(folder, folder.stat().st_mtime_ns) for folder in folders if folder.exists()]
        place, listed = "containers" if cache.install_root else "", self._class_list
        digest = digest_of(self.folders, stamps, place, listed.exists() and listed.stat().st_size)
        return cache.folder(WARM_UP_FOLDER) / f"{self.name}-{digest}.jsa"

    def _dump_command(self, site: Site, class_list: str, archive: str) -> list[str]:
        return [
            *(f"{site.artifact('jdk')}/bin/java", "-Xshare:dump", "-XX:+UseSerialGC", "-Xmx2g"),
            *("-Xlog:disable", f"-XX:SharedClassListFile={class_list}", f"-XX:SharedArchiveFile={archive}"),
            *("-cp", self.on(site)),
        ]


def _is_made(archive: Path) -> bool:
    """The first release left an empty file where it had failed, or was interrupted."""
    return archive.exists() and archive.stat().st_size > 0


def jars_of(name: str, *artifacts: str) -> ClassPath:
    return ClassPath(name, tuple((artifact, JARS) for artifact in artifacts))
