"""These settings come from environment variables."""

import os
import sys
from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class Settings:
    home: Path
    cache: Path
    # The lineage backend: a jar in place of the download, or a running one and its web UI.
    backend_jar: Path | None = None
    backend_url: str | None = None
    backend_ui_url: str | None = None
    base_image: str | None = None
    api_key: str | None = None
    # A built UI in place of the download, and the image registry to download it from.
    backend_ui_folder: Path | None = None
    registry_mirror: str | None = field(default=None, repr=False)


def _path(variable: str) -> Path | None:
    value = os.environ.get(variable)
    return Path(value).expanduser().resolve() if value else None


def _user_cache() -> Path:
    if sys.platform == "darwin":
        return Path.home() / "Library" / "Caches"
    return _path("XDG_CACHE_HOME") or _path("LOCALAPPDATA") or Path.home() / ".cache"


def read_settings() -> Settings:
    return Settings(
        home=_path("LAB_HOME") or Path(".lab").resolve(),
        cache=_path("LAB_CACHE") or _user_cache() / "lineage-lab",
        backend_jar=_path("LAB_MARQUEZ_JAR"),
        backend_url=os.environ.get("LAB_MARQUEZ_URL", "").rstrip("/") or None,
        backend_ui_url=os.environ.get("LAB_MARQUEZ_UI_URL", "").rstrip("/") or None,
        base_image=os.environ.get("LAB_BASE_IMAGE") or None,
        api_key=os.environ.get("OPENLINEAGE_API_KEY") or None,
        backend_ui_folder=_path("LAB_MARQUEZ_UI_DIR"),
        registry_mirror=os.environ.get("LAB_REGISTRY_MIRROR") or None,
    )
