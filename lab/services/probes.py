"""Real requests that tell whether a server is ready. Plain sockets: quick to import, and no proxy."""

import http.client
import shlex
import socket
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from lab.core.waiting import NotYet

_TIMEOUT_S = 5


def _in_bash(host: str, port: int, request: bytes, judge: str) -> str:
    """The same request as a container's health check, in an image that has no client but bash."""
    spelled = repr(request)[2:-1]
    return f"exec 3<>/dev/tcp/{host}/{port} && printf '{spelled}' >&3 && {judge}"


@contextmanager
def _asking() -> Iterator[None]:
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
        connection = http.client.HTTPConnection("127.0.0.1", port, timeout=_TIMEOUT_S)
        with _asking():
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
        return _in_bash(
            host, port, request, f"{'cat' if self.expected_text else 'head -n 1'} <&3 | grep -qF {wanted}"
        )


@dataclass(frozen=True)
class KafkaProbe:
    port: str

    # Metadata, version 4, for no topics. A broker lists itself only once it is unfenced.
    _REQUEST = struct.pack(">ihhihi?", 15, 3, 4, 1, -1, 0, False)

    def shell(self, host: str, port: int) -> str:
        return _in_bash(
            host, port, self._REQUEST, "head -c 16 <&3 | tail -c 1 | od -An -tu1 | grep -q '[1-9]'"
        )

    def ask(self, port: int) -> None:
        with _asking(), socket.create_connection(("127.0.0.1", port), _TIMEOUT_S) as connection:
            connection.sendall(self._REQUEST)
            with connection.makefile("rb") as answer:
                _size, _correlation, _throttle, brokers = struct.unpack(">iiii", answer.read(16))
        if brokers < 1:
            raise NotYet("its metadata lists no broker")


@dataclass(frozen=True)
class PostgresProbe:
    port: str
    user: str

    @property
    def _request(self) -> bytes:
        """A start-up message, as pg_isready sends it. While it recovers, the server answers with an error."""
        names = f"user\0{self.user}\0database\0postgres\0\0".encode()
        return struct.pack(">ii", len(names) + 8, 3 << 16) + names

    def shell(self, host: str, port: int) -> str:
        return _in_bash(host, port, self._request, "head -c 1 <&3 | grep -q R")

    def ask(self, port: int) -> None:
        with _asking(), socket.create_connection(("127.0.0.1", port), _TIMEOUT_S) as connection:
            connection.sendall(self._request)
            answer = connection.recv(512)
        if not answer.startswith(b"R"):
            raise NotYet(answer[5:].replace(b"\0", b" ").decode("utf-8", "replace"))


Probe = HttpProbe | KafkaProbe | PostgresProbe
