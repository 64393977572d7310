"""Keep one folder of a published image as a zip file, so that no path in a layer reaches the disk."""

import shutil
import tarfile
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from lab.artifacts.backoff import with_backoff
from lab.artifacts.downloads import Downloads, stays_inside
from lab.artifacts.registry import Descriptor, layers_of, user_registry
from lab.artifacts.repository import AbsentError, Connection, Repository, TransferError
from lab.core.errors import ServiceError
from lab.core.files import replacing
from lab.core.progress import Progress

KIND = "images"
# A build's result is among the last layers. Those below hold its tools, and are far larger.
_TOP_LAYERS = 3
_MOST_BYTES = 256 << 20
_MOST_MEMBERS = 100_000


class _NotInLayer(Exception):
    pass


@dataclass(frozen=True)
class ImageFolder:
    """The folder at `path` in an image, made by one layer, which is known by the file `landmark` in it."""

    image: str
    path: str
    landmark: str

    def archive(self, downloads: Path) -> Path:
        return downloads / KIND / f"{self.image.replace('/', '-').replace(':', '-')}.zip"

    def is_in(self, downloads: Path) -> bool:
        try:
            with zipfile.ZipFile(self.archive(downloads)) as archive:
                return self.landmark in archive.namelist() and archive.testzip() is None
        except (OSError, EOFError, zipfile.BadZipFile, zlib.error, NotImplementedError):
            return False


def fetch_folder(folder: ImageFolder, downloads: Path, mirror: str | None, progress: Progress) -> Path:
    """Return the folder's zip file. The registry is asked only if the cache has no whole one."""
    archive = folder.archive(downloads)
    if folder.is_in(downloads):
        return archive
    registry = user_registry(mirror)
    archive.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(archive.with_name(f".{archive.name}.lock")):
        if not folder.is_in(downloads):
            progress.say(f"Fetching {folder.path} of {folder.image} from {registry.shown}")
            _fetch(folder, downloads, registry, progress)
    return archive


def _fetch(folder: ImageFolder, downloads: Path, registry: Repository, progress: Progress) -> None:
    name = folder.image.rpartition(":")[0]
    blobs = Downloads(downloads, progress)
    for layer in _top_layers(folder.image, registry, progress):
        if layer.size > _MOST_BYTES:
            break
        blob = blobs.get(f"{name}/blobs/{layer.digest}", layer.sha256, lambda: registry, kind=KIND)
        try:
            return _repack(blob, folder, folder.archive(downloads))
        except _NotInLayer:
            continue
        except (tarfile.TarError, zlib.error, EOFError):
            raise ServiceError(f"A layer of {folder.image} is no tar file, plain or in gzip.") from None
        finally:
            blob.unlink()
    raise ServiceError(
        f"{folder.image} has no {folder.path}/{folder.landmark} in its top {_TOP_LAYERS} layers "
        f"of up to {_MOST_BYTES >> 20} MiB."
    )


def _top_layers(image: str, registry: Repository, progress: Progress) -> tuple[Descriptor, ...]:
    name, _, tag = image.rpartition(":")
    try:
        connection = Connection(registry, progress)
        return with_backoff(image, lambda: layers_of(connection, name, tag), progress)[::-1][:_TOP_LAYERS]
    except AbsentError:
        raise ServiceError(f"{registry.shown} does not serve {image}.") from None
    except TransferError as error:
        raise ServiceError(f"Could not download {image} from {registry.shown}: {error}.") from None


def _repack(layer: Path, folder: ImageFolder, target: Path) -> None:
    """Copy the folder's plain files. Links and devices are left out, since they could lead anywhere."""
    prefix, room = f"{folder.path.strip('/')}/", _MOST_BYTES
    with tarfile.open(layer) as tar, replacing(target) as stream, zipfile.ZipFile(stream, "w") as archive:
        files: dict[str, tarfile.TarInfo] = {}
        for number, member in enumerate(tar):
            room -= member.size
            if room < 0 or number >= _MOST_MEMBERS:
                raise ServiceError(
                    f"A layer of {folder.image} holds more than {_MOST_BYTES >> 20} MiB "
                    f"or {_MOST_MEMBERS:,} files."
                )
            path = member.name.removeprefix("./").lstrip("/")
            if member.isfile() and path.startswith(prefix) and stays_inside(path) and path.isprintable():
                files[path.removeprefix(prefix)] = member
        if folder.landmark not in files:
            raise _NotInLayer
        for path, member in files.items():
            entry, content = zipfile.ZipInfo(path), tar.extractfile(member)
            entry.compress_type = zipfile.ZIP_DEFLATED
            assert content
            with archive.open(entry, "w") as copy:
                shutil.copyfileobj(content, copy)
