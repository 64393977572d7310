"""This probe asks whether a broker is ready."""

import socket
import struct
from dataclasses import dataclass

from lab.core.probes import TIMEOUT_S, asking, in_bash
from lab.core.waiting import NotYet


@dataclass(frozen=True)
class KafkaProbe:
    port: str

    # Metadata, version 4, for no topics. A broker lists itself only once it is unfenced.
    _REQUEST = struct.pack(">ihhihi?", 15, 3, 4, 1, -1, 0, False)

    def shell(self, host: str, port: int) -> str:
        return in_bash(
            host, port, self._REQUEST, "head -c 16 <&3 | tail -c 1 | od -An -tu1 | grep -q '[1-9]'"
        )

    def ask(self, port: int) -> None:
        with asking(), socket.create_connection(("127.0.0.1", port), TIMEOUT_S) as connection:
            connection.sendall(self._REQUEST)
            with connection.makefile("rb") as answer:
                _size, _correlation, _throttle, brokers = struct.unpack(">iiii", answer.read(16))
        if brokers < 1:
            raise NotYet("its metadata lists no broker")
