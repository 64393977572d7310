"""Get the files of Marquez's web UI, which is published only as an image."""

from pathlib import Path

from lab.artifacts.cache import Cache
from lab.artifacts.image_folders import ImageFolder, fetch_folder
from lab.artifacts.pins import pins
from lab.artifacts.platforms import host_platform
from lab.core.errors import InputError, ServiceError
from lab.core.progress import Progress
from lab.definition.settings import Settings

_INDEX = "index.html"


def cached_ui(settings: Settings) -> Path | None:
    downloads = _downloads(settings)
    return _published().archive(downloads) if _published().is_in(downloads) else None


def ui_files(settings: Settings, progress: Progress) -> Path:
    if folder := settings.backend_ui_folder:
        if not (folder / _INDEX).is_file():
            raise InputError(
                f"LAB_MARQUEZ_UI_DIR is {folder}, which holds no {_INDEX}.",
                "Name the folder `dist` that `npm run build` makes in Marquez's `web`, or unset it.",
            )
        return folder
    try:
        return fetch_folder(_published(), _downloads(settings), settings.registry_mirror, progress)
    except ServiceError as error:
        raise ServiceError(
            error.cause,
            "Check the network, proxy and CA settings, or set LAB_REGISTRY_MIRROR or LAB_MARQUEZ_UI_DIR "
            "(docs/marquez.md). `lab open graph` needs no download.",
        ) from None


def _published() -> ImageFolder:
    return ImageFolder(pins().images["marquez-web"], "/usr/src/app/dist", _INDEX)


def _downloads(settings: Settings) -> Path:
    return Cache(settings.cache, {}, host_platform()).folder("downloads")
