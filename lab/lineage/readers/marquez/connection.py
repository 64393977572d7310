"""Connect to a Marquez, for reading and for relaying alike."""

import httpx

from lab.core import http
from lab.core.errors import InputError


def shown(url: str) -> str:
    """Return the URL without a password, for messages."""
    return str(httpx.URL(url).copy_with(userinfo=b"")).rstrip("/")


def connect(url: str, api_key: str | None) -> httpx.Client:
    """Make a client for the paths under /api/v1. It follows no redirect, so the key goes nowhere else."""
    try:
        parsed = httpx.URL(url)
    except httpx.InvalidURL:
        parsed = httpx.URL()
    if parsed.scheme not in ("http", "https") or not parsed.host or (parsed.port or 0) > 65535:
        raise InputError(f"{url!r} is not the URL of a Marquez.", "Write it like http://localhost:5000.")
    api_key = (api_key or "").strip()
    if not (api_key.isascii() and api_key.isprintable()):
        raise InputError("The API key holds characters that HTTP cannot carry.", "Check OPENLINEAGE_API_KEY.")
    root = parsed.path.rstrip("/").removesuffix("/api/v1/lineage").removesuffix("/api/v1")
    return http.client(
        str(parsed),
        base_url=parsed.copy_with(path=f"{root}/api/v1/", query=None, fragment=None),
        headers={"Authorization": f"Bearer {api_key}"} if api_key else None,
    )
