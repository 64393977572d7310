"""`lab init` writes a copy of a template lab, with the schemas that editors check its files against."""

import json
from pathlib import Path

from lab.components import COMPONENTS
from lab.core.errors import InputError
from lab.definition.schema import lab_file_schema
from lab.lineage.contracts.contract import contract_schema
from lab.resources import JOBS, ROOT

TEMPLATE_FOLDERS = {
    "demo": JOBS,
    "cdc": ROOT / "templates" / "cdc",
    "minimal": ROOT / "templates" / "minimal",
}


def lab_schema() -> dict[str, object]:
    return lab_file_schema(COMPONENTS)


def scaffold(folder: Path, template: str = "demo") -> list[Path]:
    """Write every file or none, and return their paths within `folder`, which may hold other files."""
    files = _files(TEMPLATE_FOLDERS[template])
    if obstacles := sorted({each for path in files if (each := _obstacle(folder / path))}):
        more = f", and so do {len(obstacles) - 1} more of the lab's files" if obstacles[1:] else ""
        raise InputError(f"{obstacles[0]} exists already{more}. Nothing was written.", "Name a new folder.")
    written: list[Path] = []
    try:
        for path, content in files.items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            with (folder / path).open("xb") as stream:
                written.append(path)
                stream.write(content)
    except BaseException:
        # Half a copy would make the next attempt refuse.
        for path in written:
            (folder / path).unlink()
        raise
    return written


def _files(source: Path) -> dict[Path, bytes]:
    paths = [path.relative_to(source) for path in sorted(source.rglob("*")) if path.is_file()]
    files = {
        path: (source / path).read_bytes()
        for path in paths
        if not any(part.startswith(".") or part == "__pycache__" for part in path.parts)
        # `lab replay` plays the demo's recording without being given a copy.
        and source / path != JOBS / "recording.json"
    }
    for document, schema_file, schema in (
        ("lab.yaml", "schemas/lab.json", lab_schema()),
        ("lineage.yaml", "schemas/contract.json", contract_schema()),
    ):
        files[Path(schema_file)] = f"{json.dumps(schema, indent=2)}\n".encode()
        hint = f"# yaml-language-server: $schema={schema_file}\n"
        files[Path(document)] = hint.encode() + files[Path(document)]
    return files


def _obstacle(file: Path) -> Path | None:
    """Return what is in the file's way: anything at its path, or a file where it needs a folder."""
    for path in (file, *file.parents):
        if (path.exists() or path.is_symlink()) and (path == file or not path.is_dir()):
            return path
    return None
