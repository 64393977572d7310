"""A new lab starts each server as soon as that server's own downloads are there."""

import functools
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace

from lab.artifacts.fetching import Fetcher
from lab.core.steps import Step
from lab.lifecycle import register
from lab.lifecycle.servers import Supervisor, end_clients, stop_servers
from lab.lifecycle.session import Session


class Arrivals:
    """This class fetches artifacts in steps, which run beside those that start the lab."""

    def __init__(self, session: Session, supervisor: Supervisor, missing: Collection[str]) -> None:
        self._session, self._supervisor, self._missing = session, supervisor, missing
        self._arrived: set[str] = set()
        self._has_failed = False

    def before(self, steps: Mapping[str, Step]) -> dict[str, Step]:
        """Add the steps that fetch. Datasets and jobs wait for all, so that until then nothing is stored."""
        if not self._missing:
            return dict(steps)
        cache, progress = self._session.runtime.cache, self._session.context.progress
        progress.say(f"Fetching {', '.join(self._missing)} into {cache.root}")
        fetcher, services = Fetcher(cache, progress), self._session.stack.services
        joined = {
            f"fetch:{each}": Step(functools.partial(self._fetch, fetcher, each)) for each in self._missing
        }
        for name, step in steps.items():
            used = services[name].artifacts if name in services else self._missing
            joined[name] = replace(
                step, needs=[*step.needs, *(f"fetch:{each}" for each in used if each in self._missing)]
            )
        return joined

    @contextmanager
    def or_no_lab(self) -> Iterator[None]:
        """Delete the empty lab if its downloads fail or are interrupted, so that the next may be another."""
        try:
            yield
        except BaseException as error:
            # A server's failure keeps the lab, for the sake of its log.
            is_abandoned = self._has_failed or not isinstance(error, Exception)
            if is_abandoned and self._arrived != set(self._missing):
                self._delete_lab()
            raise

    def _fetch(self, fetcher: Fetcher, name: str) -> None:
        try:
            fetcher.ensure(name)
        except Exception:
            self._has_failed = True
            raise
        self._arrived.add(name)

    def _delete_lab(self) -> None:
        home, runtime = self._session.home, self._session.runtime
        state = home.state
        runtime.close()
        end_clients(home, runtime)
        self._supervisor.close()
        stop_servers(runtime, runtime.instances())
        runtime.purge()
        home.delete()
        register.remove(register.Entry(str(home.path), state.id, state.runtime))
