"""Real requests that tell whether a server is ready. Plain sockets: quick to import, and no proxy."""

import http.client
import socket
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from lab.waiting import NotYet

_TIMEOUT_S = 5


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


@dataclass(frozen=True)
class KafkaProbe:
    port: str

    def ask(self, port: int) -> None:
        # Metadata, version 4, for no topics. A broker lists itself only once it is unfenced.
        request = struct.pack(">hhih", 3, 4, 1, -1) + struct.pack(">i?", 0, False)
        with _asking(), socket.create_connection(("127.0.0.1", port), _TIMEOUT_S) as connection:
            connection.sendall(struct.pack(">i", len(request)) + request)
            with connection.makefile("rb") as answer:
                _size, _correlation, _throttle, brokers = struct.unpack(">iiii", answer.read(16))
        if brokers < 1:
            raise NotYet("its metadata lists no broker")


@dataclass(frozen=True)
class PostgresProbe:
    port: str
    user: str

    def ask(self, port: int) -> None:
        # A start-up message, as pg_isready sends it. While it recovers, the server answers with an error.
        request = struct.pack(">i", 3 << 16) + f"user\0{self.user}\0database\0postgres\0\0".encode()
        with _asking(), socket.create_connection(("127.0.0.1", port), _TIMEOUT_S) as connection:
            connection.sendall(struct.pack(">i", len(request) + 4) + request)
            answer = connection.recv(512)
        if not answer.startswith(b"R"):
            raise NotYet(answer[5:].replace(b"\0", b" ").decode("utf-8", "replace"))


Probe = HttpProbe | KafkaProbe | PostgresProbe
