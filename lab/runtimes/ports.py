"""This module finds free ports on loopback."""

import os
import random
import socket
from collections.abc import Collection, Iterable, Mapping

from lab.core.errors import ServiceError

# Below every system's ephemeral range, so that no outgoing connection takes a stopped lab's port.
_CANDIDATES = range(20000, 32000)


def is_free(port: int) -> bool:
    with socket.socket() as attempt:
        # As the servers do; else a connection that has just been closed would count as a taker.
        attempt.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        try:
            attempt.bind(("127.0.0.1", port))
        except OSError:
            return False
    # On macOS that bind succeeds beside a server that listens on every interface.
    with socket.socket() as attempt:
        attempt.settimeout(1)
        return attempt.connect_ex(("127.0.0.1", port)) != 0


def assign_ports(
    names: Iterable[str], remembered: Mapping[str, int], in_use_by_us: Collection[str]
) -> dict[str, int]:
    """Keep each remembered port unless someone else has taken it."""
    ports = dict(remembered)
    candidates = iter(random.SystemRandom().sample(_CANDIDATES, 500))
    for name in names:
        if name in ports and (name in in_use_by_us or is_free(ports[name])):
            continue
        ports[name] = _first_free(candidates, ports.values())
    return ports


def steady_port(purpose: str, avoid: Collection[int] = ()) -> int:
    """Return the same port for the same purpose while it is free, so that a browser's tab finds it again."""
    return _first_free(random.Random(os.fsencode(purpose)).sample(_CANDIDATES, 500), avoid)


def _first_free(candidates: Iterable[int], avoid: Collection[int]) -> int:
    port = next((each for each in candidates if each not in avoid and is_free(each)), None)
    if port is None:
        span = f"{_CANDIDATES.start} to {_CANDIDATES.stop - 1}"
        raise ServiceError(f"Found no free port from {span} on 127.0.0.1.", "Check that loopback is up.")
    return port
