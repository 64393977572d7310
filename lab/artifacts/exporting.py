"""Write a cache's downloads into one file."""

import io
import tarfile
import tempfile
import zipfile
from collections.abc import Iterable
from pathlib import Path
from typing import BinaryIO

import msgspec

from lab.artifacts.bundle_format import FORMAT, MANIFEST, PACKAGES, VERSION, Entry, Manifest
from lab.artifacts.cache import Cache
from lab.artifacts.downloads import hash_of
from lab.artifacts.fetching import Fetcher
from lab.artifacts.inputs import downloads_of, tools_of
from lab.artifacts.recipes import Packages, Requirements
from lab.core.files import replacing
from lab.core.progress import Progress


def export_downloads(
    artifacts: Iterable[tuple[Cache, str]], target: Path, progress: Progress, others: Iterable[Path] = ()
) -> None:
    """Write artifacts of one cache folder, maybe for several platforms, and `others` of its downloads."""
    wanted = [each for artifact in artifacts for each in (artifact, *tools_of(*artifact))]
    cache = wanted[0][0]
    with tempfile.TemporaryDirectory(prefix=f".{target.name}.", dir=target.parent) as scratch:
        files = {f"answers/{path.name}": path for path in cache.folder("answers").glob("[!.]*")}
        inside = cache.folder("downloads").parent
        files |= {path.relative_to(inside).as_posix(): path for path in others}
        for owner, name in {owner.path(name): (owner, name) for owner, name in wanted}.values():
            if isinstance(owner.recipes[name], Packages | Requirements):
                progress.say(f"Packing {name}")
                archive = Path(scratch, f"{owner.path(name).name}.zip")
                _pack(owner.path(name), archive)
                files[f"{PACKAGES}/{archive.name}"] = archive
            else:
                # A download may have been damaged or deleted since its artifact was made.
                Fetcher(owner, progress).download(name)
                files |= {path.relative_to(inside).as_posix(): path for path in downloads_of(owner, name)}
        progress.say(f"Writing {target}")
        entries = {name: Entry(path.stat().st_size, hash_of(path)) for name, path in sorted(files.items())}
        manifest = msgspec.json.encode(Manifest(FORMAT, VERSION, cache.on_host.platform.conda, entries))
        with replacing(target) as stream, tarfile.open(fileobj=stream, mode="w") as tar:
            _add(tar, MANIFEST, len(manifest), io.BytesIO(manifest))
            for name, entry in entries.items():
                with files[name].open("rb") as content:
                    _add(tar, name, entry.size, content)


def _add(tar: tarfile.TarFile, name: str, size: int, content: BinaryIO) -> None:
    member = tarfile.TarInfo(name)
    member.size = size
    tar.addfile(member, content)


def _pack(folder: Path, archive: Path) -> None:
    with zipfile.ZipFile(archive, "w", compresslevel=1, strict_timestamps=False) as packed:
        for path in sorted(folder.rglob("*")):
            if path.is_file():
                method = zipfile.ZIP_STORED if path.suffix in (".jar", ".zip") else zipfile.ZIP_DEFLATED
                packed.write(path, path.relative_to(folder), method)
