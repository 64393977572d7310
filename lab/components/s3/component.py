"""A lab uses its own MinIO, or an outside S3 store."""

from lab.components.s3.server import MINIO, WAREHOUSE_BUCKET
from lab.components.s3.store import FolderSpec, FolderStore
from lab.core.component import Component, Plan
from lab.core.endpoints import OWN_CREDENTIAL, Endpoint, Endpoints
from lab.core.engine import Text
from lab.definition.lab_file import HttpUrl, Outside


class OutsideS3(Outside, frozen=True):
    """An existing S3 store."""

    url: HttpUrl
    access_key: Text
    secret_key: Text
    region: Text = "us-east-1"


class S3(Component):
    name = "s3"
    stores = (FolderStore,)
    servers = (MINIO,)
    withheld_variables = ("AWS_", "MINIO_")
    artifact_sizes_mib = (("minio", 150),)
    outside_key = "s3"
    outside_model = OutsideS3

    def own_endpoint(self, host: str, port: int, *, from_container: bool) -> Endpoint:
        return _endpoint(OutsideS3(f"http://{host}:{port}", OWN_CREDENTIAL, OWN_CREDENTIAL))

    def outside_endpoint(self, outside: OutsideS3) -> Endpoint:
        return _endpoint(outside, secrets=("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"))

    def check_outside(self, plan: Plan, endpoints: Endpoints) -> None:
        from lab.components.s3.objects import Objects

        buckets = [each.bucket for each in plan.lab.file.datasets.values() if isinstance(each, FolderSpec)]
        for bucket in buckets or [WAREHOUSE_BUCKET]:
            Objects(endpoints).has_bucket(bucket)


def _endpoint(store: OutsideS3, secrets: tuple[str, ...] = ()) -> Endpoint:
    properties = {"access_key": store.access_key, "secret_key": store.secret_key, "region": store.region}
    variables = {
        "AWS_ENDPOINT_URL": store.url,
        "AWS_ACCESS_KEY_ID": store.access_key,
        "AWS_SECRET_ACCESS_KEY": store.secret_key,
        "AWS_REGION": store.region,
        "AWS_DEFAULT_REGION": store.region,
        "AWS_EC2_METADATA_DISABLED": "true",
    }
    return Endpoint(store.url, properties, variables, secrets)


COMPONENT = S3()
