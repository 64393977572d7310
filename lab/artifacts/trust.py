"""The certificate authorities that the user trusts are given to each client in the form that it needs."""

import hashlib
import os
import ssl
import struct
from pathlib import Path

from lab.core.errors import InputError

_BUNDLE_VARIABLES = ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "PIP_CERT", "CONDA_SSL_VERIFY")
# A trust store holds nothing secret, but Java's format demands a password.
TRUST_STORE_PASSWORD = "changeit"


def user_bundles() -> list[str]:
    named = (os.environ.get(variable, "") for variable in _BUNDLE_VARIABLES)
    return list(dict.fromkeys(path for path in named if path and Path(path).is_file()))


def _load_bundles(context: ssl.SSLContext, extra: str | None = None) -> None:
    import certifi

    for bundle in (certifi.where(), *user_bundles(), *filter(None, [extra])):
        try:
            context.load_verify_locations(bundle)
        except OSError:
            raise InputError(
                f"{bundle} is named as a CA bundle, but holds no PEM certificates.",
                f"Mend it, or the setting that names it: pip's, conda's, {', '.join(_BUNDLE_VARIABLES)}.",
            ) from None


def tls_context(extra_bundle: str | None = None) -> ssl.SSLContext:
    """Trust the system's store (on macOS the keychain), and every bundle that the environment names."""
    import truststore

    context = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    _load_bundles(context, extra_bundle)
    return context


def joined_bundle(extra_bundle: str | None = None) -> bytes:
    """Join every trusted authority into one PEM file, for a client that takes only one."""
    import certifi

    _load_bundles(ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT), extra_bundle)
    bundles = [certifi.where(), ssl.get_default_verify_paths().cafile, *user_bundles(), extra_bundle]
    return b"\n".join(Path(bundle).read_bytes() for bundle in dict.fromkeys(bundles) if bundle)


def java_trust_store() -> bytes:
    """Return the trusted authorities as a JKS file, since the pinned JDK lacks a company's own.

    It is written here because keytool would take one JVM start for each certificate.
    """
    context = ssl.create_default_context()
    _load_bundles(context)
    certificates = sorted(context.get_ca_certs(binary_form=True))

    def text(value: str) -> bytes:
        return struct.pack(">H", len(value)) + value.encode("ascii")

    magic, format_version, trusted_entry, created_ms = 0xFEEDFEED, 2, 2, 0
    body = struct.pack(">III", magic, format_version, len(certificates))
    for number, certificate in enumerate(certificates):
        body += struct.pack(">I", trusted_entry) + text(f"ca-{number}") + struct.pack(">Q", created_ms)
        body += text("X.509") + struct.pack(">I", len(certificate)) + certificate
    # The phrase is part of the format.
    return body + hashlib.sha1(TRUST_STORE_PASSWORD.encode("utf-16-be") + b"Mighty Aphrodite" + body).digest()
