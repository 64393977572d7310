"""Keep out other sites' pages and, where the journal listens beyond loopback, whoever lacks its token."""

import base64
import hmac
import ipaddress
from collections.abc import Iterable
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from lab.core.endpoints import JOURNAL_TOKEN_VARIABLE


class TokenOnly:
    """Emitters send the token as a bearer's. A browser asks for it, and sends it as any user's password."""

    def __init__(self, app: ASGIApp, token: str) -> None:
        self._app, self._token = app, token.encode()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app = self._app
        if scope["type"] != "lifespan" and scope["path"] != "/health" and not self._has_token(scope):
            app = PlainTextResponse(
                f"This journal requires its token, which `lab` takes from {JOURNAL_TOKEN_VARIABLE}.",
                401,
                {"www-authenticate": 'Basic realm="journal"'},
            )
        await app(scope, receive, send)

    def _has_token(self, scope: Scope) -> bool:
        scheme, _, credentials = Headers(scope=scope).get("authorization", "").partition(" ")
        given = credentials.strip().encode("latin-1")
        if scheme.lower() == "basic":
            try:
                given = base64.b64decode(given, validate=True).partition(b":")[2]
            except ValueError:
                return False
        return scheme.lower() in ("basic", "bearer") and hmac.compare_digest(given, self._token)


class SameSiteOnly:
    """A browser lets any page send requests to a server on loopback."""

    def __init__(self, app: ASGIApp, allowed_hosts: Iterable[str]) -> None:
        self._app = app
        self._allowed_hosts = {"localhost", *(host.lower() for host in allowed_hosts)}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        objection = scope["type"] == "http" and self._objection(scope["method"], Headers(scope=scope))
        app = PlainTextResponse(objection, 403) if objection else self._app
        await app(scope, receive, send)

    def _objection(self, method: str, headers: Headers) -> str | None:
        host = headers.get("host", "")
        if not self._is_ours(host):
            return "The journal does not answer under this host name. Use 127.0.0.1 or localhost."
        from_elsewhere = headers.get("sec-fetch-site", "none") not in ("none", "same-origin")
        # A link may lead here, since the page that holds it cannot read the answer.
        follows_link = method == "GET" and headers.get("sec-fetch-dest") == "document"
        origin = headers.get("origin")
        if (from_elsewhere and not follows_link) or (
            origin is not None and origin.partition("://")[2] != host
        ):
            return "The journal does not answer other sites' pages."
        return None

    def _is_ours(self, host: str) -> bool:
        """Another site can point its own name at this machine (DNS rebinding), but not an IP address."""
        try:
            name = urlsplit(f"//{host}").hostname or ""
            if name not in self._allowed_hosts:
                ipaddress.ip_address(name)
        except ValueError:
            return False
        return True
