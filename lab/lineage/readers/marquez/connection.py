"""How a Marquez is reached, for reading and for relaying alike."""

import ipaddress
import ssl

import httpx

from lab.core.errors import InputError

_TIMEOUT = httpx.Timeout(60, connect=5)


def shown(url: str) -> str:
    """The URL without a password, for messages."""
    return str(httpx.URL(url).copy_with(userinfo=b"")).rstrip("/")


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _tls(*, needed: bool) -> ssl.SSLContext:
    """Loading certificates takes longer than the rest of a start, so plain HTTP gets none."""
    if not needed:
        return ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context = httpx.create_ssl_context()
    context.load_default_certs()
    return context


def connect(url: str, api_key: str | None) -> httpx.Client:
    """A client whose paths are relative to /api/v1. It follows no redirect, so the key goes nowhere else."""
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
    return httpx.Client(
        base_url=parsed.copy_with(path=f"{root}/api/v1/", query=None, fragment=None),
        headers={"Authorization": f"Bearer {api_key}"} if api_key else None,
        timeout=_TIMEOUT,
        trust_env=not _is_loopback(parsed.host),
        verify=_tls(needed=parsed.scheme == "https"),
    )
