"""A stream's checkpoints lie in a folder of its own, from which its next job resumes."""

import shutil
from abc import ABC, abstractmethod
from pathlib import Path

from lab.components.flink.api import FlinkJob
from lab.components.flink.server import CHECKPOINTS
from lab.core.engine import Context, RunRef
from lab.core.errors import ServiceError
from lab.core.server import Site

_KEPT = 2
_MARK = "/_metadata"


class CheckpointFolder(ABC):
    def __init__(self, context: Context, place: str) -> None:
        self._context, self._place = context, place

    def uri(self, site: Site) -> str:
        return self._place

    def newest(self) -> str | None:
        """Return the URI of the newest complete checkpoint, and delete the old ones."""
        found = [each.removesuffix(_MARK) for each in self._marks()]
        # A restored job goes on counting, so the highest number is the newest, whichever job wrote it.
        found.sort(key=lambda folder: int(folder.rpartition("-")[2]), reverse=True)
        # Flink retains the last checkpoint of every job, and each start of a stream is a new job.
        for folder in found[_KEPT:]:
            self.delete(*folder.split("/")[-2:])
        return found[0] if found else None

    def holds(self, job_id: str) -> bool:
        """Tell whether that job's checkpoints are visible here, as they are in the lab's own volume."""
        return True

    @abstractmethod
    def delete(self, *inner: str) -> None: ...

    @abstractmethod
    def _marks(self) -> list[str]:
        """List the URIs of the files that mark a checkpoint as complete."""


class _InVolume(CheckpointFolder):
    def uri(self, site: Site) -> str:
        return f"file:{site.volume(CHECKPOINTS)}/{self._place}"

    def delete(self, *inner: str) -> None:
        self._context.runtime.delete_files(CHECKPOINTS, "/".join([self._place, *inner]))

    def _marks(self) -> list[str]:
        found = self._context.runtime.find_files(CHECKPOINTS, f"{self._place}/*/chk-*{_MARK}")
        return [f"file:{path}" for path in found]


class _OnSharedDisk(CheckpointFolder):
    def holds(self, job_id: str) -> bool:
        return Path(self._place.removeprefix("file://"), job_id).is_dir()

    def delete(self, *inner: str) -> None:
        if (folder := Path(self._place.removeprefix("file://"), *inner)).exists():
            shutil.rmtree(folder)

    def _marks(self) -> list[str]:
        return [f"file:{path}" for path in Path(self._place.removeprefix("file://")).glob(f"*/chk-*{_MARK}")]


class _InBucket(CheckpointFolder):
    def __init__(self, context: Context, place: str) -> None:
        from lab.components.s3.objects import Objects

        super().__init__(context, place)
        self._objects = Objects(context.endpoints)
        self._bucket, _, self._prefix = place.removeprefix("s3://").partition("/")

    def holds(self, job_id: str) -> bool:
        return any(self._objects.listing(self._bucket, f"{self._prefix}/{job_id}"))

    def delete(self, *inner: str) -> None:
        self._objects.empty(self._bucket, "/".join([self._prefix, *inner]))

    def _marks(self) -> list[str]:
        keys = (key for key, _ in self._objects.listing(self._bucket, self._prefix))
        return [f"s3://{self._bucket}/{key}" for key in keys if Path(key).match(f"chk-*{_MARK}")]


def checkpoint_folder(context: Context, pipeline: str) -> CheckpointFolder:
    cluster = context.endpoints.properties("flink")
    if not (place := cluster.get("checkpoints")):
        return _InVolume(context, pipeline)
    kind = _InBucket if place.startswith("s3:") else _OnSharedDisk
    return kind(context, f"{place}/{cluster['owner']}/{pipeline}")


def require_visible_checkpoints(context: Context, run: RunRef) -> None:
    """A folder that is not really shared would let the next job start afresh, and write everything again."""
    place = context.endpoints.properties("flink").get("checkpoints")
    if not place or not FlinkJob(context.endpoints, run.id).checkpoint_numbers()[1]:
        return
    if not checkpoint_folder(context, run.name).holds(run.id):
        raise ServiceError(
            f"{run.name} has completed a checkpoint, but this machine finds none under {place}.",
            "Make services.flink.checkpoints a place that the cluster and this machine share.",
        )
