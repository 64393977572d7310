"""This module finds the run under which Flink's listener reports a job, so that our events join it."""

import hashlib
import json
import os
import uuid
from collections.abc import Callable
from datetime import UTC, datetime
from urllib.request import ProxyHandler, build_opener

import attr
from openlineage.client.facet_v2 import RunFacet
from openlineage.client.uuid import generate_new_uuid

from lineage_emitters._events import PRODUCER, Reporter, log

Settings = Callable[[str], str | None]
"""Looks a key up in the job's Flink configuration."""


@attr.define
class FlinkJobFacet(RunFacet):
    """This is the listener's `flink_job` facet. The journal joins runs that share it."""

    jobId: str


def flink_reporter(settings: Settings, job_id: str, job_name: str, owner: str | None) -> Reporter:
    start_ms = _start_time_ms(settings, job_id)
    batch = (settings("execution.runtime-mode") or "").upper() == "BATCH"
    return Reporter(
        job_name=settings("openlineage.job.name") or job_name,
        run_id=str(generate_new_uuid() if start_ms is None else listener_run_id(start_ms, job_id)),
        processing_type="BATCH" if batch else "STREAMING",
        integration="FLINK",
        owner=owner,
        namespace=settings("openlineage.job.namespace") or os.getenv("OPENLINEAGE_NAMESPACE") or "flink-jobs",
        run_facets={"flink_job": FlinkJobFacet(jobId=job_id, producer=PRODUCER)},
    )


def listener_run_id(start_ms: int, job_id: str) -> uuid.UUID:
    """Compute the id as Java's `generateStaticUUID` does. The Python client's namesake gives another."""
    seconds, millis = divmod(start_ms, 1000)
    fraction = f".{millis:03}" if millis else ""  # As Java prints an Instant.
    instant = f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%dT%H:%M:%S}{fraction}Z"
    digest = hashlib.sha1((instant + job_id).encode(), usedforsecurity=False).digest()
    hashed = int.from_bytes(digest[:16]) & 0x0FFF_3FFF_FFFF_FFFF_FFFF
    return uuid.UUID(int=start_ms << 80 | 0x7000_8000_0000_0000_0000 | hashed)


def _start_time_ms(settings: Settings, job_id: str) -> int | None:
    if settings("execution.target") in (None, "local"):
        return None  # An embedded cluster has no fixed port, and 8081 may be someone else's.
    if (settings("security.ssl.rest.enabled") or "").lower() == "true":
        return None  # The listener cannot ask such a cluster either, so there is no id to match.
    url = f"http://{settings('rest.address') or 'localhost'}:{settings('rest.port') or 8081}/jobs/{job_id}"
    try:
        # Flink's own client does not use the environment's proxy either.
        with build_opener(ProxyHandler({})).open(url, timeout=30) as response:
            return int(json.load(response)["start-time"])
    except (OSError, ValueError, KeyError) as error:
        log.warning("Cannot read %s (%s), so these events and the listener's are two runs.", url, error)
        return None
