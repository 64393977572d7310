"""Real requests that tell whether a server is ready. Plain sockets: quick to import, and no proxy."""

import http.client
import shlex
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Protocol

from lab.core.waiting import NotYet

TIMEOUT_S = 5


class Probe(Protocol):
    @property
    def port(self) -> str:
        """The name of the port to ask at."""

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
    try:
        yield
    except (OSError, http.client.HTTPException, struct.error) as error:
        raise NotYet(str(error) or type(error).__name__) from None


@dataclass(frozen=True)
class HttpProbe:
    port: str
    path: str
    expected_text: str = ""

    def ask(self, port: int) -> None:
        connection = http.client.HTTPConnection("127.0.0.1", port, timeout=TIMEOUT_S)
        with asking():
            try:
                connection.request("GET", self.path)
                response = connection.getresponse()
                body = response.read().decode("utf-8", "replace")
            finally:
                connection.close()
        if response.status != 200 or self.expected_text not in body:
            raise NotYet(f"GET {self.path} answered {response.status}: {body[:200]}")

    def shell(self, host: str, port: int) -> str:
        request = f"GET {self.path} HTTP/1.0\r\nHost: {host}:{port}\r\n\r\n".encode()
        wanted = shlex.quote(self.expected_text) if self.expected_text else "' 200 '"
        return in_bash(
            host, port, request, f"{'cat' if self.expected_text else 'head -n 1'} <&3 | grep -qF {wanted}"
        )
