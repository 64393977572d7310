"""A TaskManager has no port to ask at, so it is judged by its heartbeats to the JobManager."""

import time
from dataclasses import dataclass

from lab.core.errors import ServiceError
from lab.core.http import request
from lab.core.probes import TIMEOUT_S, HttpProbe
from lab.core.waiting import NotYet, wait_for

# A little more than `heartbeat.interval`.
_FRESH_S = 2.5


@dataclass(frozen=True)
class TaskManagerProbe:
    name: str
    port: str = "flink"

    def ask(self, port: int) -> None:
        """The JobManager goes on listing one that hangs, until `heartbeat.timeout`."""

        def beats_again() -> None:
            if self._last_beat_s(port) == first_s:
                raise NotYet("it sends none")

        try:
            first_s = self._last_beat_s(port)
            # A container's clock may differ from this one, so an old time alone proves nothing.
            if abs(time.time() - first_s) > _FRESH_S:
                wait_for(f"a heartbeat of {self.name}", beats_again, timeout_s=TIMEOUT_S, interval_s=0.25)
        except ServiceError as error:
            raise NotYet(error.cause) from None

    def shell(self, host: str, port: int) -> str:
        return HttpProbe(self.port, "/taskmanagers", expected_text=f'"id":"{self.name}"').shell(host, port)

    def _last_beat_s(self, port: int) -> float:
        listed = request(
            "The JobManager", "GET", f"http://127.0.0.1:{port}/taskmanagers", timeout_s=TIMEOUT_S
        )
        for each in (listed or {}).get("taskmanagers", ()):
            if each["id"] == self.name:
                # Despite its name, this is the time of the last one, in milliseconds of the epoch.
                return float(each["timeSinceLastHeartbeat"]) / 1000
        raise NotYet(f"the JobManager does not list {self.name}")
