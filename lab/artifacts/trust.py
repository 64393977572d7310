"""The certificate authorities that the user trusts are given to each client in the form that it needs."""

import hashlib
import os
import ssl
import struct
from collections.abc import Sequence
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
    """Return the trusted authorities as a JKS file, since the pinned JDK lacks a company's own."""
    context = ssl.create_default_context()
    _load_bundles(context)
    return java_key_store(sorted(context.get_ca_certs(binary_form=True)))


def java_key_store(certificates: Sequence[bytes], protected_key: bytes | None = None) -> bytes:
    """Return a JKS file of certificates to trust, or of one key with its chain.

    It is written here because keytool would take one JVM start for each certificate.
    """

    def text(value: str) -> bytes:
        return struct.pack(">H", len(value)) + value.encode("ascii")

    def sized(content: bytes) -> bytes:
        return struct.pack(">I", len(content)) + content

    def entry(kind: int, alias: str, content: bytes) -> bytes:
        return struct.pack(">I", kind) + text(alias) + struct.pack(">Q", created_ms) + content

    magic, format_version, key_entry, trusted_entry, created_ms = 0xFEEDFEED, 2, 1, 2, 0
    chain = [text("X.509") + sized(each) for each in certificates]
    if protected_key:
        entries = [
            entry(key_entry, "key", b"".join([sized(protected_key), struct.pack(">I", len(chain)), *chain]))
        ]
    else:
        entries = [entry(trusted_entry, f"ca-{number}", each) for number, each in enumerate(chain)]
    body = struct.pack(">III", magic, format_version, len(entries)) + b"".join(entries)
    # The phrase is part of the format.
    return body + hashlib.sha1(TRUST_STORE_PASSWORD.encode("utf-16-be") + b"Mighty Aphrodite" + body).digest()
