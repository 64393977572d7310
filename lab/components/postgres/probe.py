"""This probe asks whether PostgreSQL is ready."""

import socket
import struct
from dataclasses import dataclass

from lab.core.probes import TIMEOUT_S, asking, in_bash
from lab.core.waiting import NotYet


@dataclass(frozen=True)
class PostgresProbe:
    port: str
    user: str

    @property
    def _request(self) -> bytes:
        """Build a start-up message, as pg_isready sends it.

        While it recovers, the server answers with an error.
        """
        names = f"user\0{self.user}\0database\0postgres\0\0".encode()
        return struct.pack(">ii", len(names) + 8, 3 << 16) + names

    def shell(self, host: str, port: int) -> str:
        return in_bash(host, port, self._request, "head -c 1 <&3 | grep -q R")

    def ask(self, port: int) -> None:
        with asking(), socket.create_connection(("127.0.0.1", port), TIMEOUT_S) as connection:
            connection.sendall(self._request)
            answer = connection.recv(512)
        if not answer.startswith(b"R"):
            raise NotYet(answer[5:].replace(b"\0", b" ").decode("utf-8", "replace"))
