"""What a start needs first gets the network and the cores first."""

from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager


class Turns:
    """Lets work wait for that of a lower rank. Rank 0 waits for nothing, and its failures are its own."""

    def __init__(self) -> None:
        self._ranks: dict[Future[None], int] = {}

    @contextmanager
    def queued(self, rank: int) -> Iterator[Callable[[], None]]:
        """Hold a place for as long as the block lasts, and yield a function that waits for its turn."""
        ended: Future[None] = Future()

        def wait() -> None:
            while ahead := [other for other, its_rank in self._ranks.copy().items() if its_rank < rank]:
                ahead[0].result()

        self._ranks[ended] = rank
        try:
            yield wait
        except Exception as error:
            # After Ctrl-C has ended one installer, the next must not start: it would outlive the command.
            if rank:
                ended.set_exception(error)
            raise
        finally:
            del self._ranks[ended]
            if not ended.done():
                ended.set_result(None)
