"""Make the artifacts that the cache lacks, side by side."""

import functools
import glob
import json
import os
import shutil
import sys
import tarfile
import uuid
import zipfile
from collections.abc import Callable, Iterable
from pathlib import Path

from filelock import FileLock

from lab.artifacts import conda, dependencies, maven, pypi, requirements
from lab.artifacts.cache import JARS, Cache, seal
from lab.artifacts.downloads import Downloads
from lab.artifacts.inputs import known_jars, known_program_files, resolution_file, solution_file
from lab.artifacts.recipes import Jars, JavaBuild, Packages, Program, Requirements
from lab.artifacts.repository import Repository
from lab.artifacts.turns import Turns
from lab.core.files import link_or_copy, write_atomically
from lab.core.programs import run_program
from lab.core.progress import Progress
from lab.core.steps import Step, run_steps


def fetch(cache: Cache, names: Iterable[str], progress: Progress) -> None:
    missing = cache.missing(names)
    if missing:
        progress.say(f"Fetching {', '.join(missing)} into {cache.root}")
        fetcher = Fetcher(cache, progress)
        run_steps({name: Step(functools.partial(fetcher.ensure, name)) for name in missing})


def place(cache: Cache, name: str, *, make: Callable[[Path], object]) -> bool:
    """Have `make` fill a folder that then becomes the artifact. Return False if it was there already."""
    folder = cache.path(name)
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_name(f".{folder.name}.lock")):
        if cache.has(name):
            return False
        for leftover in folder.parent.glob(f".{glob.escape(folder.name)}*.part"):
            shutil.rmtree(leftover, ignore_errors=True)
        # A new name each time: the installer of a command that was killed may still write to the last.
        partial = folder.with_name(f".{folder.name}.{uuid.uuid4().hex[:8]}.part")
        partial.mkdir()
        try:
            make(partial)
            seal(partial)
            shutil.rmtree(folder, ignore_errors=True)
            partial.rename(folder)
        finally:
            shutil.rmtree(partial, ignore_errors=True)
    return True


class Fetcher:
    def __init__(self, cache: Cache, progress: Progress) -> None:
        self._cache = cache
        self._progress = progress
        self._downloads = Downloads(cache.folder("downloads"), progress)
        self._turns = Turns()
        self._conda_channel = functools.cache(conda.user_channel)
        self._maven_repository: Callable[[], Repository] = functools.cache(
            # This is called by downloads that hold every slot, so Maven needs a fetcher of its own.
            lambda: maven.user_repository(lambda: Fetcher(cache.on_host, progress).ensure("maven"))
        )

    def ensure(self, name: str) -> Path:
        cache = self._cache
        if not cache.has(name) and place(cache, name, make=functools.partial(self._make, name)):
            self._progress.say(f"{name} is in the cache")
        return cache.path(name)

    def download(self, name: str) -> list[Path]:
        """Download and check the files that a program or a set of jars is made from."""
        match self._cache.recipes[name]:
            case Program():
                return self._download("conda", self.program_files(name).items(), self._conda_channel)
            case Jars() as jars:
                wanted = [(maven.repository_path(each), sha256) for each, sha256 in self._all_of(jars)]
                return self._download("maven", wanted, self._maven_repository)
        return []

    def install_program(self, name: str, folder: Path, prefix: str) -> None:
        cache = self._cache
        conda.install(
            self.download(name),
            folder,
            prefix=prefix,
            platform=cache.platform,
            unpacked=cache.folder("unpacked"),
        )

    def program_files(self, name: str) -> dict[str, str]:
        """Return the lock's files or, on a platform without one, those that the channel offered first."""
        cache, program = self._cache, self._cache.recipes[name]
        assert isinstance(program, Program)
        files = known_program_files(cache, name)
        if files is None:
            files = conda.solve(program.pin, cache.platform, cache.folder("index"))
            write_atomically(solution_file(cache, program), json.dumps(files))
        return files

    def _all_of(self, jars: Jars) -> tuple[tuple[str, str | None], ...]:
        if known_jars(self._cache, jars) is None:
            resolved = dependencies.resolve(
                jars.transitive,
                lambda path: self._downloads.get(path, None, self._maven_repository, kind="maven"),
                jdk=self._host_tool("jdk"),
                maven=self._host_tool("maven"),
            )
            write_atomically(resolution_file(self._cache, jars), json.dumps(resolved))
        return known_jars(self._cache, jars) or ()

    def _make(self, name: str, folder: Path) -> None:
        cache = self._cache
        match cache.recipes[name]:
            case Program():
                self.install_program(name, folder, cache.prefix(name))
            case Packages(lock):
                uv_cache = cache.folder("uv") / cache.path(name).name
                self._progress.status("package", name, "waiting")
                # The engines are large. They come after the servers' files, in the order of their pins.
                with self._turns.queued(1 + list(cache.recipes).index(name)) as await_turn:
                    python = self._host_tool("python") / "bin" / "python"
                    await_turn()
                    # uv tells no one how many bytes it has.
                    self._progress.status("package", name, "fetching")
                    pypi.install(lock, folder, cache.platform, python=python, uv_cache=uv_cache)
                # A container cannot write bytecode when it imports a module.
                pypi.compile_bytecode(folder, python, seldom_imported=bool(cache.install_root))
                # Larger than the packages, and of use only to an attempt after a failed one.
                shutil.rmtree(uv_cache, ignore_errors=True)
                self._progress.status("package", name, "done")
            case Requirements(beside=beside) as recipe:
                python = self._host_tool("python") / "bin" / "python" if beside else Path(sys.executable)
                platform = cache.platform if beside else cache.on_host.platform
                uv_cache = cache.folder("uv") / cache.path(name).name
                try:
                    requirements.install(recipe, folder, platform, python=python, uv_cache=uv_cache)
                finally:
                    # It would also remember that a version did not exist.
                    shutil.rmtree(uv_cache, ignore_errors=True)
            case Jars(files=files):
                folder /= JARS
                folder.mkdir()
                downloads = self.download(name)
                _link_all((each for each in downloads if each.suffix == ".jar"), folder)
                for archive in (each for each in downloads if each.suffix != ".jar"):
                    _unpack_jars(archive, folder)
                for number, file in enumerate(files):
                    # Copied, not linked: the user's next build must not change a running server's jar.
                    shutil.copyfile(file, folder / f"{number}-{file.stem}.jar")
            case JavaBuild() as build:
                self._compile(name, build, folder / JARS)

    def _download(
        self, kind: str, files: Iterable[tuple[str, str | None]], repository: Callable[[], Repository]
    ) -> list[Path]:
        wanted = dict(files)
        paths: dict[str, Path] = {}

        def get(path: str) -> None:
            paths[path] = self._downloads.get(path, wanted[path], repository, kind=kind)

        with self._turns.queued(0):
            run_steps({path: Step(functools.partial(get, path)) for path in wanted})
        return [paths[path] for path in wanted]

    def _host_tool(self, name: str) -> Path:
        on_host = self._cache.on_host
        return (self if on_host == self._cache else Fetcher(on_host, self._progress)).ensure(name)

    def _compile(self, name: str, build: JavaBuild, folder: Path) -> None:
        """Compile with plain javac, since Maven would download plugins that no lock covers."""
        folder.mkdir()
        if build.bundles:
            _link_all((self.ensure(build.bundles) / JARS).glob("*.jar"), folder)
        class_path = os.pathsep.join(
            f"{each}/*" for each in (self.ensure(build.compiles_against) / JARS, folder)
        )
        classes = folder / "classes"
        classes.mkdir()
        javac = self._host_tool("jdk") / "bin" / "javac"
        options = [
            "-J-XX:TieredStopAtLevel=1",
            "-Xlint:all,-path,-classfile",
            "-proc:none",
            "-encoding",
            "UTF-8",
        ]
        sources = sorted(build.sources.rglob("*.java"))
        run_program([javac, *options, "-cp", class_path, "-d", classes, *sources], timeout_s=600)
        with zipfile.ZipFile(folder / f"{name}.jar", "w", strict_timestamps=False) as jar:
            for root in (classes, build.sources / "resources"):
                for path in sorted(root.rglob("*")):
                    jar.write(path, path.relative_to(root))
        shutil.rmtree(classes)


def _unpack_jars(archive: Path, folder: Path) -> None:
    """Take the jars out of a pinned tarball. They keep their paths, by which their manifests name them."""
    with tarfile.open(archive) as tar:
        for member in tar:
            if member.name.endswith(".jar") and (content := tar.extractfile(member)):
                (folder / member.name).parent.mkdir(parents=True, exist_ok=True)
                (folder / member.name).write_bytes(content.read())


def _link_all(files: Iterable[Path], folder: Path) -> None:
    for file in files:
        target = folder / file.name
        # Two groups may publish jars of one name.
        while target.exists():
            target = target.with_name(f"_{target.name}")
        link_or_copy(file, target)
