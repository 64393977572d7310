"""A private authority, and certificates that it has signed."""

import subprocess

STORE_PASSWORD = "unguarded"
_KEY = ["-newkey", "rsa:2048", "-nodes", "-days", "2"]


def _openssl(folder, *arguments):
    subprocess.run(["openssl", *arguments], cwd=folder, check=True, capture_output=True)


def make_certificates(folder, address):
    """Write ca.pem, server.pem and client.pem, each with its .key, and server.p12 for Java."""
    folder.mkdir()
    # From 3.13, Python refuses a CA that does not state its key usage.
    authority = ("-subj", "/CN=ca", "-addext", "keyUsage=critical,keyCertSign")
    _openssl(folder, "req", "-x509", *_KEY, *authority, "-keyout", "ca.key", "-out", "ca.pem")
    for name in ("server", "client"):
        _openssl(
            folder,
            *("req", "-x509", *_KEY, "-subj", f"/CN={name}", "-CA", "ca.pem", "-CAkey", "ca.key"),
            *("-addext", f"subjectAltName=IP:{address}", "-addext", "basicConstraints=CA:FALSE"),
            *("-keyout", f"{name}.key", "-out", f"{name}.pem"),
        )
    _openssl(
        folder,
        *("pkcs12", "-export", "-in", "server.pem", "-inkey", "server.key", "-out", "server.p12"),
        *("-passout", f"pass:{STORE_PASSWORD}"),
    )
    return folder
