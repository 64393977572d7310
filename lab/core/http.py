"""The lab talks HTTP to servers through this module, with httpx.

httpx is imported on first use, so that a command that asks no server does not wait for it.
"""

import ipaddress
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from lab.core.access import Access
from lab.core.errors import ServiceError
from lab.core.programs import telling_lines

if TYPE_CHECKING:
    import httpx


class RefusedError(ServiceError):
    """The server answered with an error status."""

    def __init__(self, cause: str, status: int) -> None:
        super().__init__(cause)
        self.status = status


class UnreachableError(ServiceError):
    """The server gave no answer."""


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def client(
    url: str, *, timeout_s: float = 60, access: Access | None = None, **options: Any
) -> "httpx.Client":
    """Make a client for the server at `url`. It follows no redirect, and uses no proxy for loopback."""
    import ssl

    import httpx

    parts = urlsplit(url)
    # Loading certificates takes longer than a local request, so plain HTTP gets none.
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    if parts.scheme == "https":
        tls = (access or Access()).tls_context()
    timeout = httpx.Timeout(timeout_s, connect=min(timeout_s, 5))
    return httpx.Client(
        timeout=timeout, trust_env=not is_loopback(parts.hostname or ""), verify=tls, **options
    )


def send(
    server: str,
    method: str,
    url: str,
    body: object = None,
    *,
    timeout_s: float = 30,
    access: Access | None = None,
) -> "httpx.Response":
    """Send one request and return the response, whatever its status. `server` is its name in errors."""
    import httpx

    headers = {"Content-Type": "application/json", **(access.headers() if access else {})}
    try:
        with client(url, timeout_s=timeout_s, access=access, headers=headers) as http:
            return http.request(method, url, json=body)
    except httpx.HTTPError as error:
        remedy = "Check the outside cluster." if access else "Run `lab up` to start it."
        raise UnreachableError(f"{server} does not answer: {error}.", remedy) from None


def request(
    server: str,
    method: str,
    url: str,
    body: object = None,
    *,
    timeout_s: float = 30,
    access: Access | None = None,
) -> Any:
    """Call a JSON API and return the decoded answer, or None for a 404 or an empty one."""
    response = send(server, method, url, body, timeout_s=timeout_s, access=access)
    status = response.status_code
    if status == 404:
        return None
    if access and status in (401, 403, 407):
        # An error page may echo the request's headers.
        raise RefusedError(f"{server} answered {status}: it refuses the credentials.", status)
    if not response.is_success:
        raise RefusedError(f"{server} answered {status}: {_message(response)[:2000]}", status)
    try:
        return response.json() if response.content else None
    except ValueError:
        cause = f"{server} did not answer in JSON: {response.text[:200]}"
        raise ServiceError(cause, "Check that no other program has its address.") from None


def _message(response: "httpx.Response") -> str:
    try:
        answer = response.json()
        return "\n".join(telling_lines(answer.get("message") or "\n".join(answer["errors"])))
    except (ValueError, LookupError, TypeError, AttributeError):
        return response.text
