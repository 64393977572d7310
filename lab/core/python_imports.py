"""Find the user's own modules that a Python script imports."""

import ast
from collections.abc import Iterator
from pathlib import Path


def local_imports(folder: Path, script: Path, *, namespace_packages: bool = False) -> list[Path]:
    """Return the modules and packages, beside `script` or in `folder`, that it imports directly or not."""

    def is_importable(path: Path) -> bool:
        is_package = path.is_dir() if namespace_packages else (path / "__init__.py").is_file()
        return path.is_file() or is_package

    found: list[Path] = []
    unread = [script]
    while unread:
        for name in _imported_names(unread.pop()):
            candidates = (
                parent / each for parent in (script.parent, folder) for each in (f"{name}.py", name)
            )
            path = next(filter(is_importable, candidates), None)
            if path and path != script and path not in found and (path.suffix == ".py" or path.is_dir()):
                found.append(path)
                unread += sorted(path.rglob("*.py")) if path.is_dir() else [path]
    return found


def _imported_names(script: Path) -> Iterator[str]:
    try:
        tree = ast.parse(script.read_bytes())
    except (SyntaxError, ValueError, OSError):
        # The job will say so itself, with the line.
        return
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            yield node.module.partition(".")[0]
