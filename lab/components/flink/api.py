"""These functions ask Flink's REST API about one job."""

import contextlib
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

from lab.components.failures import own_error
from lab.core.endpoints import Endpoints
from lab.core.engine import JobStatus
from lab.core.http import RefusedError, request

if TYPE_CHECKING:
    from lab.lineage.model.graph import RunState

_FINAL_STATES: "dict[str, RunState]" = {"FINISHED": "COMPLETED", "FAILED": "FAILED", "CANCELED": "ABORTED"}
_OFFSET_METRIC = re.compile(r"\.KafkaSourceReader\.topic\.(.+)\.partition\.(\d+)\.currentOffset$")
# Flink refuses a request line of more than 4,096 bytes.
_METRICS_PER_REQUEST = 8
_IDLE_MS_PER_SECOND = 950


class FlinkJob:
    def __init__(self, endpoints: Endpoints, job_id: str) -> None:
        self._url = f"{endpoints.url('flink')}/jobs/{job_id}"
        self._access = endpoints.access("flink")

    def _ask(self, path: str, method: str = "GET", body: object = None) -> Any:
        try:
            return request("Flink", method, f"{self._url}{path}", body, access=self._access)
        except RefusedError as refusal:
            # Some of its routes answer 500 in place of 404.
            if "FlinkJobNotFoundException" in refusal.cause:
                return None
            raise

    def status(self) -> JobStatus:
        status = self._ask("/status")
        if status is None:
            return JobStatus("UNKNOWN")
        state = _FINAL_STATES.get(status["status"], "RUNNING")
        if state == "FAILED":
            # The history below is cached for some seconds, and may lack a failure that has just happened.
            result = self._ask("/execution-result") or {}
            if cause := result.get("job-execution-result", {}).get("failure-cause"):
                return JobStatus(state, own_error(cause["stack-trace"]))
        failures = (self._ask("/exceptions") or {}).get("exceptionHistory", {}).get("entries", [])
        if not failures:
            return JobStatus(state, restarting=status["status"] == "RESTARTING")
        times = tuple(each["timestamp"] for each in failures)
        restarting = state == "RUNNING" and (
            status["status"] != "RUNNING" or not self._has_recovered(max(times))
        )
        return JobStatus(state, own_error(failures[0]["stacktrace"]), times, restarting)

    def _has_recovered(self, failed_at_ms: int) -> bool:
        """Between two failures Flink calls a job RUNNING, so only a later checkpoint shows that it works."""
        statistics = self._ask("/checkpoints")
        return statistics is None or _last_completed(statistics).get("trigger_timestamp", 0) > failed_at_ms

    def cancel(self) -> None:
        try:
            self._ask("?mode=cancel", "PATCH")
        except RefusedError as refusal:
            # It has ended by itself meanwhile.
            if refusal.status != 409:
                raise

    def ask_for_checkpoint(self) -> None:
        # A job that is not running yet, or a cluster that forbids it, is left to its own interval.
        with contextlib.suppress(RefusedError):
            self._ask("/checkpoints", "POST", {})

    def checkpoint_numbers(self) -> tuple[int, int]:
        """Return the numbers of the newest checkpoint, and of the newest complete one."""
        statistics = self._ask("/checkpoints") or {}
        begun = max((each["id"] for each in statistics.get("history", [])), default=0)
        return begun, _last_completed(statistics).get("id", 0)

    def read_offsets(self) -> dict[tuple[str, int], int]:
        """Return the offset after the last record that the sources have passed on, by topic and partition.

        A topic is spelled as in Flink's metrics, with `_` for `.`. The answer may be a moment old.
        """
        offsets: dict[tuple[str, int], int] = {}
        plan = self._ask("/plan") or {"plan": {}}
        for vertex in (each["id"] for each in plan["plan"].get("nodes", ()) if not each.get("inputs")):
            for metric in self._metrics(vertex, _OFFSET_METRIC):
                if found := _OFFSET_METRIC.search(metric["id"]):
                    partition, offset = (found[1], int(found[2])), int(metric["value"]) + 1
                    # Two sources may read one topic.
                    offsets[partition] = min(offset, offsets.get(partition, offset))
        return offsets

    def idles_on_a_topic(self) -> bool:
        """Tell whether every task is idle while a Kafka source is open. A bounded source would have ended."""
        vertices = [
            each["id"] for each in (self._ask("") or {}).get("vertices", ()) if each["status"] == "RUNNING"
        ]
        idle = [
            each["value"]
            for vertex in vertices
            for each in self._metrics(vertex, re.compile(r"^\d+\.idleTimeMsPerSecond$"))
        ]
        if not idle or min(map(float, idle)) < _IDLE_MS_PER_SECOND:
            return False
        return any(next(self._metrics(vertex, _OFFSET_METRIC), None) for vertex in vertices)

    def _metrics(self, vertex: str, pattern: re.Pattern[str]) -> Iterator[dict[str, str]]:
        path = f"/vertices/{vertex}/metrics"
        names = [each["id"] for each in self._ask(path) or () if pattern.search(each["id"])]
        for start in range(0, len(names), _METRICS_PER_REQUEST):
            wanted = ",".join(quote(name, safe="") for name in names[start : start + _METRICS_PER_REQUEST])
            yield from self._ask(f"{path}?get={wanted}") or ()


def _last_completed(statistics: dict[str, Any]) -> dict[str, int]:
    return (statistics.get("latest") or {}).get("completed") or {}
