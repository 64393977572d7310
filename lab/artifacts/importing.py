"""Take an exported file into the cache. All of it is checked before any of it counts."""

import hashlib
import re
import shutil
import tarfile
import zipfile
import zlib
from pathlib import Path

import msgspec
from filelock import FileLock

from lab.artifacts.bundle_format import FORMAT, MANIFEST, PACKAGES, VERSION, Entry, Heading, Manifest
from lab.artifacts.cache import Cache
from lab.artifacts.downloads import stays_inside
from lab.artifacts.fetching import place
from lab.artifacts.maven import repository_path
from lab.artifacts.pins import locked
from lab.artifacts.recipes import Packages, Requirements
from lab.core.errors import InputError, ServiceError
from lab.core.progress import Progress

_MOST_MANIFEST_BYTES = 8 << 20
_MEMBER = re.compile(
    rf"(downloads/(conda|maven|solved|images)(/[^./][^/]*)+|(answers|{PACKAGES})/[^./][^/]*)"
)
_COPY_AGAIN = "Copy it again, or make it anew with `lab fetch --export`."


class _UnfitError(Exception):
    """The file cannot be imported. The arguments are the cause and the remedy."""


def import_downloads(cache: Cache, source: Path, progress: Progress) -> None:
    staging = cache.folder("importing")
    staging.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(staging.with_name(".importing.lock")):
        shutil.rmtree(staging, ignore_errors=True)
        try:
            progress.say(f"Checking {source}")
            _commit(cache, _stage(cache, source, staging), staging)
        except _UnfitError as error:
            fault, remedy = error.args
            raise InputError(f"{source} {fault}. Nothing was imported.", remedy) from None
        finally:
            shutil.rmtree(staging, ignore_errors=True)


def _stage(cache: Cache, source: Path, staging: Path) -> Manifest:
    manifest = None
    try:
        with tarfile.open(source, "r:") as tar:
            manifest = _read_manifest(tar)
            _check_manifest(cache, manifest)
            _require_room(staging.parent, sum(max(entry.size, 0) for entry in manifest.files.values()))
            awaited = dict(manifest.files)
            while member := tar.next():
                if not member.isfile() or member.name not in awaited:
                    raise _UnfitError(f"holds {member.name!r}, which is no file of its list", _COPY_AGAIN)
                _extract(tar, member, awaited.pop(member.name), staging / member.name)
        if awaited:
            raise _UnfitError(f"is cut short: it lacks {next(iter(awaited))}", _COPY_AGAIN)
        for name in manifest.files.keys() & _packages(cache).keys():
            _unpack(staging / name)
    except (FileExistsError, IsADirectoryError, NotADirectoryError):
        raise _UnfitError("uses a file as a folder, which is no place for another", _COPY_AGAIN) from None
    except (tarfile.TarError, zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError):
        fault = "is cut short or damaged" if manifest else "is damaged, or no export of lineage-lab"
        raise _UnfitError(fault, _COPY_AGAIN) from None
    return manifest


def _read_manifest(tar: tarfile.TarFile) -> Manifest:
    first = tar.next()
    fits = first and first.isfile() and first.name == MANIFEST and first.size <= _MOST_MANIFEST_BYTES
    stream = tar.extractfile(first) if first and fits else None
    content = stream.read() if stream else b""
    try:
        heading = msgspec.json.decode(content, type=Heading)
        if heading.format == FORMAT and heading.version > VERSION:
            raise _UnfitError("was exported by a newer lineage-lab", "Upgrade, or export with this version.")
        if heading == Heading(FORMAT, VERSION):
            return msgspec.json.decode(content, type=Manifest)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        pass
    raise tarfile.ReadError


def _check_manifest(cache: Cache, manifest: Manifest) -> None:
    here = cache.on_host.platform.conda
    if manifest.platform != here:
        raise _UnfitError(
            f"was exported on {manifest.platform}, and this machine is {here}", f"Export on a {here} machine."
        )
    hashes, packages = _locked_hashes(cache), _packages(cache)
    for name, entry in manifest.files.items():
        if not (stays_inside(name) and _MEMBER.fullmatch(name)):
            raise _UnfitError(f"lists {name!r}, which is no place for a download", _COPY_AGAIN)
        if hashes.get(name, entry.sha256) != entry.sha256:
            raise _UnfitError(f"holds another {name} than the lab's lock names", _COPY_AGAIN)
        if name.startswith(f"{PACKAGES}/") and name not in packages:
            raise _UnfitError(
                f"holds Python packages ({name}) from other locks than this lab's",
                "Export and import with the same version of lineage-lab, and the same --runtime.",
            )


def _locked_hashes(cache: Cache) -> dict[str, str]:
    hashes = {
        f"downloads/maven/{repository_path(coordinate)}": sha256
        for jars in locked("maven").values()
        for coordinate, sha256 in jars.items()
    }
    for platform in (cache.platform, cache.on_host.platform):
        for files in locked(f"conda-{platform.conda}").values():
            hashes |= {f"downloads/conda/{path}": sha256 for path, sha256 in files.items()}
    return hashes


def _packages(cache: Cache) -> dict[str, tuple[Cache, str]]:
    """Return the sets of Python packages by member name, which holds the digest of their lock."""
    return {
        f"{PACKAGES}/{owner.path(name).name}.zip": (owner, name)
        for owner in (cache, cache.on_host)
        for name, recipe in cache.recipes.items()
        if isinstance(recipe, Packages | Requirements)
    }


def _require_room(folder: Path, needed_bytes: int) -> None:
    if needed_bytes > (free_bytes := shutil.disk_usage(folder).free):
        raise ServiceError(
            f"The import needs {needed_bytes >> 20:,} MiB of disk, and {free_bytes >> 20:,} are free.",
            "Free some space, or set LAB_CACHE. Nothing was imported.",
        )


def _extract(tar: tarfile.TarFile, member: tarfile.TarInfo, entry: Entry, target: Path) -> None:
    content, digest = tar.extractfile(member), hashlib.sha256()
    if content and member.size == entry.size:
        target.parent.mkdir(parents=True, exist_ok=True)
        with target.open("wb") as stream:
            while chunk := content.read(1 << 20):
                stream.write(chunk)
                digest.update(chunk)
    if not target.exists() or digest.hexdigest() != entry.sha256:
        raise _UnfitError(f"is damaged: {member.name} does not match its hash", _COPY_AGAIN)


def _unpack(archive: Path) -> None:
    folder = archive.with_suffix("")
    folder.mkdir()
    with zipfile.ZipFile(archive) as packed:
        _require_room(folder, sum(member.file_size for member in packed.infolist()))
        for member in packed.infolist():
            if not stays_inside(member.filename):
                raise _UnfitError(f"holds {member.filename!r}, which is no place for a package", _COPY_AGAIN)
            path = Path(packed.extract(member, folder))
            if member.external_attr >> 16 & 0o100:
                path.chmod(path.stat().st_mode | 0o111)
    archive.unlink()


def _commit(cache: Cache, manifest: Manifest, staging: Path) -> None:
    """Rename each whole download into place, so that importing again completes an interrupted import."""
    packages = _packages(cache)
    for name in manifest.files:
        if name in packages:
            place(*packages[name], make=(staging / name).with_suffix("").replace)
        else:
            target = staging.parent / name
            target.parent.mkdir(parents=True, exist_ok=True)
            (staging / name).replace(target)
