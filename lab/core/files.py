"""Files are written so that they are either whole or absent, even if the writer is killed."""

import os
import re
import shutil
import uuid
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

_SOURCE_FILE = re.compile(
    r"\.(py|ipynb|sql|sh|bash|r|rb|pl|js|ts|scala|java|jar|jinja|j2"
    r"|ya?ml|toml|ini|cfg|conf|properties|avsc|proto|mk)$|(^|/)makefile$",
    re.IGNORECASE,
)


@contextmanager
def replacing(path: Path, mode: int = 0o666) -> Iterator[BinaryIO]:
    """Yield a stream whose content takes the place of `path` only if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}.part")
    try:
        with open(partial, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as stream:
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def link_or_copy(source: Path | str, target: Path | str) -> None:
    try:
        os.link(source, target)
    except OSError:
        shutil.copy2(source, target)


def write_atomically(path: Path, content: bytes | str, mode: int = 0o666) -> None:
    with replacing(path, mode) as stream:
        stream.write(content.encode() if isinstance(content, str) else content)


def delete_all_but(folder: Path, kept: Collection[str]) -> None:
    """Delete the folders in a folder, and that one too if none is kept."""
    for each in folder.glob("*") if kept else [folder]:
        if each.name not in kept:
            shutil.rmtree(each, ignore_errors=True)


def open_to_all(folder: Path) -> None:
    """Undo a strict umask, under which a server's own user could read nothing."""
    for path in [folder, *folder.rglob("*")]:
        if not path.is_symlink():
            mode = path.stat().st_mode
            path.chmod(mode | (0o555 if mode & 0o100 else 0o444))


def is_source(name: str) -> bool:
    """Tell source code and settings from data, by the file's name."""
    return bool(_SOURCE_FILE.search(name))
