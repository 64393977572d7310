"""Create the datasets that the lab file declares, and delete those that the lab created."""

import functools

from lab.components.s3.server import WAREHOUSE_BUCKET
from lab.core.steps import Step
from lab.definition.lab_file import DatasetSpec
from lab.lifecycle.session import Session

_PARTITIONS_PER_WORKER = 2


def _identity(session: Session, spec: DatasetSpec) -> str:
    """With an outside server's address, so that a lab file pointed elsewhere owns nothing there."""
    outside = session.stack.outside
    server, name = (
        (outside.get("kafka"), f"topic:{spec.topic}")
        if spec.topic
        else (outside.get("iceberg"), f"table:{spec.table}")
        if spec.table
        else (outside.get("s3"), f"folder:{spec.bucket}/{spec.prefix.strip('/')}")
    )
    return f"{name}@{server.url}" if server else name


def _is_ours(session: Session, spec: DatasetSpec) -> bool:
    identity = _identity(session, spec)
    return "@" not in identity or identity in session.home.state.created


def creation_steps(session: Session) -> dict[str, Step]:
    return {
        "create:topics": Step(functools.partial(_create, session, "topic"), ["kafka"]),
        "create:buckets": Step(functools.partial(_create, session, "bucket"), ["minio"]),
        "create:tables": Step(functools.partial(_create, session, "table"), ["catalog", "create:buckets"]),
    }


def _create(session: Session, kind: str) -> None:
    datasets = session.context.datasets
    if kind == "bucket" and "catalog" in session.stack.services:
        datasets.ensure_bucket(WAREHOUSE_BUCKET)
    for name, spec in datasets.specs.items():
        if getattr(spec, kind) and not datasets.exists(name):
            datasets.create(name, _PARTITIONS_PER_WORKER * session.context.workers)
            session.home.remember_created(_identity(session, spec))


def delete_datasets(session: Session) -> None:
    datasets = session.context.datasets
    for name, spec in datasets.specs.items():
        if _is_ours(session, spec):
            datasets.delete(name)
        else:
            session.context.progress.warn(
                f"{name} is kept: it is on an outside server, and the lab did not create it. "
                "If a job writes to it, empty it yourself, or the next run adds the same records again."
            )
