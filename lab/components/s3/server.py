"""MinIO is the lab's own object store."""

from lab.core.endpoints import OWN_CREDENTIAL
from lab.core.probes import HttpProbe
from lab.core.server import Launch, Service, Site

# The bucket that holds the tables of the lab's own catalog.
WAREHOUSE_BUCKET = "warehouse"


def _launch(site: Site) -> Launch:
    return Launch(
        command=(
            *(f"{site.artifact('minio')}/bin/minio", "server", "objects"),
            *("--address", f"{site.bind}:{site.port('minio')}"),
            *("--console-address", f"{site.bind}:{site.port('minio-console')}"),
            # It would make this folder in the user's home.
            *("--certs-dir", "certs"),
        ),
        environment={
            "MINIO_ROOT_USER": OWN_CREDENTIAL,
            "MINIO_ROOT_PASSWORD": OWN_CREDENTIAL,
            # Go would let its heap double between collections.
            "GOGC": "40",
            "MINIO_UPDATE": "off",
            "MINIO_CALLHOME_ENABLE": "off",
            # With a password that everyone knows, no other site's page may talk to it.
            "MINIO_API_CORS_ALLOW_ORIGIN": f"http://127.0.0.1:{site.published_port('minio-console')}",
        },
    )


MINIO = Service(
    name="minio",
    launch=_launch,
    probe=HttpProbe("minio", "/minio/health/cluster"),
    artifacts=("minio",),
    memory_limit_mib=768,
    memory_usual_mib=150,
    ports={"minio": 9000, "minio-console": 9001},
    stops_last=True,
    pages={"minio": "minio-console"},
    pages_need_login=True,
    has_api=True,
)
