"""A pipeline's code is its program, and every further file that it names and does not write."""

import glob
import hashlib
import os
import re
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import msgspec

from lab.artifacts.pins import digest_of
from lab.artifacts.recipes import content_digest
from lab.core.engine import PROCESS_KEYS, Pipeline, as_text
from lab.core.files import is_source
from lab.core.python_imports import local_imports
from lab.definition.lab import Lab
from lab.runs.record import RunRecord

_GENERATED_FOLDERS = frozenset(("__pycache__", "node_modules"))
# Tools write these beside a project's file. Elsewhere, as in `models/logs`, they may hold the user's code.
_BUILD_FOLDERS = frozenset(("target", "logs"))
_PROJECT_FILES = frozenset(("pom.xml", "build.sbt", "Cargo.toml"))
# A larger file is known by its size and time, and is not read by every command.
_LARGEST_READ_BYTES = 16 << 20
_SEPARATORS = re.compile(r"""[\s=,:;&|<>()@"'`]+|file:(?://)?|(?<!\S)-\w(?=[\w./])""")
_QUOTED = re.compile(r"""(["'])(.+?)\1""")


def definition_digest(lab: Lab, pipeline: Pipeline, *surroundings: object) -> str:
    """Digest the settings, program, imports and jars. Homes store it, so its form is fixed."""
    files = [jar for jar in lab.jars(pipeline) if isinstance(jar, Path)] + pipeline.program_files(lab.folder)
    imported = [each for path in files if path.suffix == ".py" for each in local_imports(lab.folder, path)]
    contents = [content_digest(path) for path in (*files, *imported)]
    settings = msgspec.to_builtins(pipeline)
    for key in ("watch", *PROCESS_KEYS):
        if not settings[key]:
            del settings[key]
    return digest_of(settings, contents, lab.file.openlineage_version, lab.file.namespace, surroundings)


class _Stamp(NamedTuple):
    modified_ns: int
    size: int


class NamedFiles:
    """This holds the files that a pipeline names, as they are at one moment.

    They are grouped by the name that leads to them. Of a folder, `FOLDER` has the source files and
    `FOLDER/*` the others.
    """

    def __init__(self, lab: Lab, home: Path, pipeline: Pipeline) -> None:
        self._lab, self._own, self._watch = lab, (home, lab.path, lab.contract), pipeline.watch
        self._groups: dict[str, dict[str, _Stamp]] = {}
        self._project_files = _PROJECT_FILES.union(*(each.project_files for each in lab.components))
        self.absent: set[str] = set()
        for word in (*pipeline.words(lab.folder), *map(as_text, pipeline.env.values())):
            quoted = (text for _, text in _QUOTED.findall(word))
            for name in filter(None, {word, *quoted, *_SEPARATORS.split(word)}):
                for each in {name, str(Path(pipeline.cwd, name))} if pipeline.cwd else [name]:
                    self._add_named(each, streaming=pipeline.is_streaming)
        for pattern in pipeline.watch:
            anchor = Path(pattern).anchor
            for path in Path(anchor or lab.folder).glob(pattern.removeprefix(anchor)):
                for each in self._walk(path) if path.is_dir() else [path]:
                    self._add(pattern, each)
        self.unmatched = [pattern for pattern in pipeline.watch if pattern not in self._groups]
        scripts = [lab.folder / name for name in self._groups if name.endswith(".py") and "*" not in name]
        for script in scripts:
            for path in local_imports(lab.folder, script, namespace_packages=True):
                for each in path.rglob("*.py") if path.is_dir() else [path]:
                    self._add(self._name(path), each)

    def digests(self, ignored: Collection[str] = ()) -> dict[str, str]:
        """Return a digest of each group, less the groups and files that are `ignored`."""
        return {
            group: digest_of({name: self._content(name, stamp) for name, stamp in files.items()})
            for group, files in self._kept(ignored).items()
        }

    def modified_s(self) -> dict[str, float]:
        return {
            group: max(stamp.modified_ns for stamp in files.values()) / 1e9
            for group, files in self._groups.items()
        }

    def data_groups(self) -> set[str]:
        """Return the groups that have no source file and are not watched."""
        return {
            group
            for group, files in self._groups.items()
            if group not in self._watch and not any(map(is_source, files))
        }

    def after_run(
        self, before: "NamedFiles", last: RunRecord | None
    ) -> tuple[dict[str, str], tuple[str, ...]]:
        """Return the digests of the code that a run has run, and the names of what it wrote."""
        written, edited = set(), set()
        for group in self._groups.keys() | before._groups.keys():
            old, new = before._groups.get(group, {}), self._groups.get(group, {})
            for name in (name for name in old.keys() | new.keys() if old.get(name) != new.get(name)):
                seen = (last.files if last else None) or {}
                # With no earlier run to go by, a script that was there already is taken to be the user's.
                was_code = seen.get(group, name.endswith((".py", ".sh"))) and not (
                    last and name in last.written
                )
                # A source file that the last run left alone has been saved by the user meanwhile.
                if was_code and name in old and is_source(name):
                    edited.add(group)
                else:
                    written.add(group if group.endswith("/*") and group not in self._watch else name)
        return self.digests(written) | dict.fromkeys(edited, ""), tuple(sorted(written))

    def _kept(self, ignored: Collection[str]) -> dict[str, dict[str, _Stamp]]:
        ignored = set(ignored)
        kept = {
            group: {name: stamp for name, stamp in files.items() if name not in ignored}
            for group, files in self._groups.items()
            if group not in ignored
        }
        return {group: files for group, files in kept.items() if files}

    def _add_named(self, word: str, *, streaming: bool) -> None:
        folder = self._lab.folder
        # os.path takes any text, also one that is too long or holds a NUL.
        path = Path(os.path.normpath(folder / word))
        name = self._name(path)
        if os.path.isfile(path):  # noqa: PTH113
            self._add(name, path)
        # A bare `*` is more often SQL's than the shell's.
        elif "*" in word and re.search(r"\w", word) and path.is_relative_to(folder) and word.isprintable():
            matches = [folder / each for each in glob.glob(name, root_dir=folder)]  # noqa: PTH207
            self._add_all(name, (each for each in matches if each not in self._own), with_data=not streaming)
        elif not os.path.isdir(path):  # noqa: PTH112
            self.absent.add(name)
        # A folder such as /tmp is a place to work in, and no project.
        elif path.is_relative_to(folder) or not (Path(word).is_absolute() or folder.is_relative_to(path)):
            self._add_all(name, self._walk(path), with_data=path != folder and not streaming)

    def _add_all(self, name: str, paths: Iterable[Path], *, with_data: bool) -> None:
        for path in paths:
            if is_source(path.name):
                self._add(name, path)
            elif with_data:
                self._add(f"{name}/*", path)

    def _walk(self, root: Path) -> Iterator[Path]:
        visited = set()
        for parent, folders, files in os.walk(root, followlinks=True):
            here = Path(parent)
            # A link may lead back to a folder above, and a virtual environment may have any name.
            if here.resolve() in visited or "pyvenv.cfg" in files:
                folders.clear()
                continue
            visited.add(here.resolve())
            skipped = _GENERATED_FOLDERS | (
                _BUILD_FOLDERS if self._project_files.intersection(files) else set()
            )
            folders[:] = sorted(name for name in folders if name not in skipped and self._counts(here / name))
            is_built = _BUILD_FOLDERS.intersection(here.relative_to(root).parts)
            names = filter(is_source, files) if is_built else files
            yield from filter(self._counts, (here / name for name in names))

    def _counts(self, path: Path) -> bool:
        return not path.name.startswith(".") and path not in self._own

    def _add(self, group: str, path: Path) -> None:
        if path.is_file() and os.access(path, os.R_OK):
            status = path.stat()
            self._groups.setdefault(group, {})[self._name(path)] = _Stamp(status.st_mtime_ns, status.st_size)

    def _name(self, path: Path) -> str:
        return os.path.relpath(path, self._lab.folder)

    def _content(self, name: str, stamp: _Stamp) -> object:
        # The files in /proc claim to be empty, and read differently each time.
        if not stamp.size:
            return ""
        if stamp.size > _LARGEST_READ_BYTES:
            return stamp
        try:
            return hashlib.sha256((self._lab.folder / name).read_bytes()).hexdigest()
        except FileNotFoundError:
            return None
