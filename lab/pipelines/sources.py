"""The files that a pipeline's code is made of."""

import ast
from collections.abc import Iterator
from pathlib import Path

import msgspec

from lab.artifacts.pins import digest_of
from lab.artifacts.recipes import content_digest
from lab.definition.lab import Lab
from lab.definition.lab_file import CommandPipeline, FilePipeline, Pipeline


def local_imports(lab: Lab, script: Path) -> list[Path]:
    """The modules and packages, beside `script` or the lab file, that it imports directly or not."""
    found: list[Path] = []
    unread = [script]
    while unread:
        for name in _imported_names(unread.pop()):
            candidates = (
                folder / each for folder in (script.parent, lab.folder) for each in (f"{name}.py", name)
            )
            path = next(
                (each for each in candidates if each.is_file() or (each / "__init__.py").is_file()), None
            )
            if path and path != script and path not in found and (path.suffix == ".py" or path.is_dir()):
                found.append(path)
                unread += sorted(path.rglob("*.py")) if path.is_dir() else [path]
    return found


def _imported_names(script: Path) -> Iterator[str]:
    try:
        tree = ast.parse(script.read_bytes())
    except (SyntaxError, ValueError):
        # The job will say so itself, with the line.
        return
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            yield node.module.partition(".")[0]


def _program_files(lab: Lab, words: list[str]) -> list[Path]:
    """The program and its script or module; not its other arguments, which may name files that it writes."""
    script = next((word for word in words[1:] if not word.startswith("-")), "")
    names = [words[0], script]
    if script and words[words.index(script, 1) - 1] == "-m":
        package = script.partition(".")[0]
        return [path for path in (lab.folder / f"{package}.py", lab.folder / package) if path.exists()]
    return [lab.folder / name for name in names if len(name) < 256 and (lab.folder / name).is_file()]


def definition_digest(lab: Lab, pipeline: Pipeline, *surroundings: object) -> str:
    """Changes with the pipeline's settings, code and jars."""
    files = [jar for jar in lab.jars(pipeline) if isinstance(jar, Path)]
    if isinstance(pipeline, FilePipeline):
        files.append(lab.folder / pipeline.file)
    elif isinstance(pipeline, CommandPipeline):
        files += _program_files(lab, list(map(str, pipeline.run)))
    imported = [each for path in files if path.suffix == ".py" for each in local_imports(lab, path)]
    contents = [content_digest(path) for path in (*files, *imported)]
    return digest_of(
        msgspec.to_builtins(pipeline),
        contents,
        lab.file.openlineage_version,
        lab.file.namespace,
        surroundings,
    )
