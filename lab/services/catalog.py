"""The Iceberg REST catalog, kept in SQLite so that it remembers its tables."""

from lab.definition.endpoints import WAREHOUSE_BUCKET
from lab.services.declaration import Launch, Service, Site
from lab.services.jvm import class_path, java, simple_logging, trust_files
from lab.services.probes import HttpProbe


def _launch(site: Site) -> Launch:
    # SQLite's driver unpacks a library at each start, and leaves it behind when it is killed.
    options = [*simple_logging(info="org.eclipse.jetty.server"), "-Dorg.sqlite.tmpdir=."]
    return Launch(
        command=(
            *java(site, heap_mib=160, options=options),
            *class_path(site, "catalog-launcher", "catalog"),
            *("RestCatalog", site.bind, str(site.port("catalog")), f"s3://{WAREHOUSE_BUCKET}"),
        ),
        environment=site.endpoints.s3_environment(),
        files=trust_files(site),
    )


CATALOG = Service(
    name="catalog",
    launch=_launch,
    probe=HttpProbe("catalog", "/v1/namespaces"),
    artifacts=("jdk", "catalog", "catalog-launcher"),
    memory_limit_mib=448,
    memory_usual_mib=150,
    ports={"catalog": 8181},
)
