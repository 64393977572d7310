"""Access says how a server's certificate is trusted, and how the lab proves who it is to that server."""

import base64
import os
from typing import TYPE_CHECKING

import msgspec

from lab.core.errors import ServiceError

if TYPE_CHECKING:
    import ssl


class Access(msgspec.Struct, frozen=True, omit_defaults=True):
    """It holds paths and the names of variables, never a secret, so a home may store it."""

    ca: str | None = None
    cert: str | None = None
    key: str | None = None
    user: str | None = None
    # The variable that holds the password if there is a `user`, and else a bearer token.
    secret_variable: str | None = None

    def headers(self) -> dict[str, str]:
        if not self.secret_variable:
            return {}
        name, secret = self.secret_variable, os.environ.get(self.secret_variable, "")
        if not secret:
            raise ServiceError(f"The variable {name} is not set.", f"Export {name}.")
        if self.user:
            login = f"{self.user}:{secret}".encode(errors="surrogateescape")
            return {"Authorization": f"Basic {base64.b64encode(login).decode()}"}
        # An HTTP client's own complaint would quote the header. Flink's client drops one with a colon.
        if not (secret.isascii() and secret.isprintable()) or {" ", ":"}.intersection(secret):
            raise ServiceError(f"{name} holds a character that no bearer token has.", f"Check {name}.")
        return {"Authorization": f"Bearer {secret}"}

    def tls_context(self) -> "ssl.SSLContext":
        """Trust only `ca`, or without one what this machine trusts."""
        import ssl

        import httpx

        try:
            context = ssl.create_default_context(cafile=self.ca) if self.ca else httpx.create_ssl_context()
            if not self.ca:
                context.load_default_certs()
            if self.cert:
                # Without a password, OpenSSL would ask for one on the terminal.
                context.load_cert_chain(self.cert, self.key, password="")
        except OSError as error:
            files = ", ".join(filter(None, (self.ca, self.cert, self.key))) or "the trusted certificates"
            raise ServiceError(
                f"Cannot use {files}: {error}", "Give PEM files, and the certificate's own key, unencrypted."
            ) from None
        return context
