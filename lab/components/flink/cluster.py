"""Jobs can run on an outside session cluster, to which the lab's own client submits them."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Annotated
from urllib.parse import urlsplit

from msgspec import Meta, field

from lab.artifacts.pins import pins
from lab.artifacts.trust import TRUST_STORE_PASSWORD, java_trust_store
from lab.components.flink.pipeline import FlinkPipeline
from lab.components.jvm.key_stores import key_store, trust_store
from lab.core.component import OUTSIDE_TIMEOUT_S
from lab.core.endpoints import Endpoints
from lab.core.engine import Mistake, Scalar
from lab.core.errors import InputError, ServiceError
from lab.core.http import request
from lab.core.server import Launch, Site
from lab.definition.clusters import ClusterEntry
from lab.definition.lab import Lab

# What the lab's own cluster is tuned with, or what only this machine has. Flink's defaults apply instead.
_OWN_SETTINGS = ("python.execution-mode", "python.executable", "jobmanager.", "taskmanager.", "blob.", "web.")


class OutsideFlink(ClusterEntry, frozen=True):
    """An existing Flink session cluster. `properties` are Flink settings for every job."""

    checkpoints: Annotated[str, Meta(pattern=r"^(s3://[^/\s]\S*|file:///\S+|\$\{env:.*)$")] | None = None
    properties: dict[str, Scalar] = field(default_factory=dict)


def checkpoint_mistakes(lab: Lab, entry: OutsideFlink) -> Iterator[Mistake]:
    place = entry.checkpoints or ""
    jobs = (each for each in lab.file.pipelines.values() if isinstance(each, FlinkPipeline))
    if not place and any(each.is_streaming for each in jobs):
        remedy = "Give `checkpoints`: an s3:// or file:/// folder that the cluster and this machine share."
        yield (), "a stream could not resume, and would write everything again", remedy
    if place.startswith("s3:") and not lab.names_outside("s3"):
        yield ("checkpoints",), "the lab cannot look into this bucket", "Give its store as services.s3."
    if place.startswith("file:") and not Path(place.removeprefix("file://")).is_dir():
        remedy = "Mount it under the path that the cluster has."
        yield ("checkpoints",), "this machine has no such folder", remedy


def check_cluster(endpoints: Endpoints) -> None:
    url, access = endpoints.url("flink"), endpoints.access("flink")
    answer = request("Flink", "GET", f"{url}/config", timeout_s=OUTSIDE_TIMEOUT_S, access=access)
    if not isinstance(answer, dict) or "flink-version" not in answer:
        raise ServiceError(f"{url} is not Flink's REST API.")
    theirs, (ours,) = str(answer["flink-version"]), re.findall(r"flink==(\d+\.\d+)", str(pins().packages))
    if theirs.split(".")[:2] != ours.split("."):
        raise InputError(
            f"The cluster at {url} runs Flink {theirs}, and the lab compiles jobs for {ours}.",
            f"Name a cluster of Flink {ours} as services.flink.",
        )
    if access and access.cert and access.key:
        key_store(access.cert, access.key)


def aimed_at_cluster(site: Site, client: Launch) -> Launch:
    """Turn a client of the lab's own cluster into one of the outside cluster, if there is one."""
    import yaml

    if not (access := site.endpoints.access("flink")):
        return client
    url = urlsplit(site.endpoints.url("flink") or "")
    own = yaml.safe_load(client.files["config.yaml"])
    settings = {key: value for key, value in own.items() if not key.startswith(_OWN_SETTINGS)} | {
        "rest.address": url.hostname,
        "rest.port": url.port or (443 if url.scheme == "https" else 80),
        "rest.path": url.path,
    }
    stores = {}
    if url.scheme == "https":
        stores["truststore"] = trust_store(access.ca) if access.ca else java_trust_store()
        settings["security.ssl.rest.enabled"] = True
    if access.cert and access.key:
        stores["keystore"] = key_store(access.cert, access.key)
        settings["security.ssl.rest.authentication-enabled"] = True
        settings["security.ssl.rest.key-password"] = TRUST_STORE_PASSWORD
    for kind in stores:
        settings[f"security.ssl.rest.{kind}"] = f"{site.config}/rest-{kind}.jks"
        settings[f"security.ssl.rest.{kind}-password"] = TRUST_STORE_PASSWORD
    headers = "\n".join(f"{name}:{value}" for name, value in access.headers().items())
    return replace(
        client,
        environment={**client.environment, "FLINK_REST_CLIENT_HEADERS": headers},
        files={
            **client.files,
            **{f"rest-{kind}.jks": content for kind, content in stores.items()},
            "config.yaml": yaml.safe_dump(settings),
        },
    )
