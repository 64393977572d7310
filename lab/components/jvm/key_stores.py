"""Java 17 reads no PEM files, so a user's certificates and key are handed to it as JKS."""

import base64
import hashlib
import os
import re
from pathlib import Path

from lab.artifacts.trust import TRUST_STORE_PASSWORD, java_key_store
from lab.core.errors import InputError

# The algorithm identifier of JKS's own key protection, in DER.
_KEY_PROTECTOR = bytes.fromhex("300e060a2b060104012a021101010500")


def trust_store(ca: str) -> bytes:
    return java_key_store(_blocks(ca, "CERTIFICATE"))


def key_store(cert: str, key: str) -> bytes:
    if not (keys := _blocks(key, "PRIVATE KEY")):
        raise InputError(
            f"{key} holds no unencrypted PKCS #8 key, which Java needs.",
            "Convert it with `openssl pkcs8 -topk8 -nocrypt`.",
        )
    return java_key_store(_blocks(cert, "CERTIFICATE"), _protected(keys[0]))


def _blocks(path: str, label: str) -> list[bytes]:
    pattern = f"-----BEGIN {label}-----(.+?)-----END".encode()
    return [base64.b64decode(block) for block in re.findall(pattern, Path(path).read_bytes(), re.DOTALL)]


def _protected(key: bytes) -> bytes:
    """The format demands this. With a password that is no secret, only the file's mode guards the key."""
    password, salt = TRUST_STORE_PASSWORD.encode("utf-16-be"), os.urandom(20)
    stream = salt
    while len(stream) < len(salt) + len(key):
        stream += hashlib.sha1(password + stream[-20:]).digest()
    masked = bytes(a ^ b for a, b in zip(key, stream[len(salt) :], strict=False))
    return _der(0x30, _KEY_PROTECTOR + _der(0x04, salt + masked + hashlib.sha1(password + key).digest()))


def _der(tag: int, content: bytes) -> bytes:
    size = len(content).to_bytes((len(content).bit_length() + 7) // 8)
    return bytes([tag, *([0x80 | len(size)] if len(content) > 127 else [])]) + size + content
