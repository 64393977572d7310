"""Run the journal as a server: in the foreground, or in a thread of this process."""

import socket
import threading
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import uvicorn

from lab.components import BACKEND
from lab.core.errors import ServiceError
from lab.core.waiting import NotYet, wait_for
from lab.journal.relay import Relay
from lab.journal.store import Store
from lab.web.app import Journal, create_app
from lab.web.guard import TokenOnly


@dataclass(frozen=True)
class Settings:
    """Port 0 takes a free one."""

    store: Path
    host: str = "127.0.0.1"
    port: int = 0
    forward: str | None = None
    api_key: str | None = field(default=None, repr=False)
    addresses: Mapping[str, str] = field(default_factory=dict)
    allowed_hosts: tuple[str, ...] = ()
    contract: Path | None = None
    proof: Path | None = None
    # A second host and port, and what every request must then carry.
    also_on: tuple[str, int] | None = None
    token: str | None = field(default=None, repr=False)


class Server:
    """Listens from the moment it is made, and answers once it runs."""

    def __init__(self, settings: Settings) -> None:
        with ExitStack() as on_failure:
            client = BACKEND.connect(settings.forward, settings.api_key) if settings.forward else None
            places = filter(None, [(settings.host, settings.port), settings.also_on])
            self._sockets = [on_failure.enter_context(_listen(*place)) for place in places]
            store = Store(settings.store, settings.addresses)
            on_failure.callback(store.close)
            self.journal = Journal(store, Relay(store, BACKEND, client) if client else None)
            app = create_app(self.journal, settings.allowed_hosts, settings.contract, settings.proof)
            on_failure.pop_all()
        self.url = f"http://{settings.host}:{self._sockets[0].getsockname()[1]}"
        config = uvicorn.Config(
            TokenOnly(app, settings.token) if settings.token else app,
            loop="asyncio",
            ws="none",
            lifespan="on",
            log_config=None,
            access_log=False,
            proxy_headers=False,
            # The Java client reuses a connection without checking it, and drops the event if that fails.
            timeout_keep_alive=24 * 3600,
            timeout_graceful_shutdown=1,
        )
        self._uvicorn = uvicorn.Server(config)

    def run(self) -> None:
        """Serve until SIGINT or SIGTERM."""
        with ExitStack() as stack:
            self._uvicorn.run(sockets=[stack.enter_context(each) for each in self._sockets])

    @contextmanager
    def in_background(self) -> Iterator[None]:
        thread = threading.Thread(target=self.run, name="journal", daemon=True)

        def started() -> None:
            if not thread.is_alive():
                raise ServiceError("The journal stopped while it was starting.")
            if not self._uvicorn.started:
                raise NotYet

        thread.start()
        try:
            wait_for("the journal to start", started, timeout_s=30, interval_s=0.005)
            yield
        finally:
            self._uvicorn.should_exit = True
            thread.join()


def _listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), backlog=1024)
    except (OSError, OverflowError) as error:
        raise ServiceError(
            f"The journal cannot listen on {host}:{port}: {error}", "Choose a free port of this machine."
        ) from None
    # Inherited by each connection. Without it, a response in two parts waits 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
