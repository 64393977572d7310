"""A probe sends a real request to tell whether a server is ready."""

import shlex
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Protocol

from lab.core.http import UnreachableError, send
from lab.core.waiting import NotYet

TIMEOUT_S = 5


class Probe(Protocol):
    @property
    def port(self) -> str:
        """Return the name of the port to ask at."""

    def ask(self, port: int) -> None:
        """Raise NotYet unless the server at this port of loopback is ready."""

    def shell(self, host: str, port: int) -> str:
        """Return a bash command that asks the same, as a container's health check."""


def in_bash(host: str, port: int, request: bytes, judge: str) -> str:
    """Spell a request for an image that has no client but bash; `judge` reads the answer from file 3."""
    spelled = repr(request)[2:-1]
    return f"exec 3<>/dev/tcp/{host}/{port} && printf '{spelled}' >&3 && {judge}"


@contextmanager
def asking() -> Iterator[None]:
    """Take a failed exchange over a socket to mean that the server is not ready."""
    try:
        yield
    except (OSError, struct.error) as error:
        raise NotYet(str(error) or type(error).__name__) from None


@dataclass(frozen=True)
class HttpProbe:
    port: str
    path: str
    expected_text: str = ""

    def ask(self, port: int) -> None:
        try:
            response = send("It", "GET", f"http://127.0.0.1:{port}{self.path}", timeout_s=TIMEOUT_S)
        except UnreachableError as error:
            raise NotYet(error.cause) from None
        if response.status_code != 200 or self.expected_text not in response.text:
            raise NotYet(f"GET {self.path} answered {response.status_code}: {response.text[:200]}")

    def shell(self, host: str, port: int) -> str:
        request = f"GET {self.path} HTTP/1.0\r\nHost: {host}:{port}\r\n\r\n".encode()
        wanted = shlex.quote(self.expected_text) if self.expected_text else "' 200 '"
        return in_bash(
            host, port, request, f"{'cat' if self.expected_text else 'head -n 1'} <&3 | grep -qF {wanted}"
        )
