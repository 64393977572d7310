"""Store events by group commit: those that arrive during one write to disk share the next."""

import asyncio
from collections.abc import Callable

from lab.journal.store import Store, StoreError


class Writer:
    def __init__(self, store: Store, on_stored: Callable[[], None]) -> None:
        self._store = store
        self._on_stored = on_stored
        self._waiting: list[tuple[list[bytes], asyncio.Future[None]]] = []
        self._task: asyncio.Task[None] | None = None

    async def store(self, bodies: list[bytes]) -> None:
        """Return once all of the events are on disk, in a row; or store none and raise StoreError."""
        stored = asyncio.get_running_loop().create_future()
        self._waiting.append((bodies, stored))
        if self._task is None or self._task.done():
            self._task = asyncio.create_task(self._drain())
        await asyncio.shield(stored)

    async def _drain(self) -> None:
        while self._waiting:
            batch, self._waiting = self._waiting, []
            try:
                await asyncio.to_thread(self._store.append, [body for bodies, _ in batch for body in bodies])
            except StoreError as error:
                for _, stored in batch:
                    stored.set_exception(error)
            else:
                for _, stored in batch:
                    stored.set_result(None)
                self._on_stored()
