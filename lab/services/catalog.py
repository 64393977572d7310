"""The Iceberg REST catalog, kept in SQLite so that it remembers its tables."""

from lab.definition.endpoints import WAREHOUSE_BUCKET
from lab.services.declaration import Launch, Service, Site
from lab.services.jvm import jars_of, java, simple_logging, trust_files
from lab.services.probes import HttpProbe

# It logs every "no such table" as an error with a stack trace, which its client gets anyway.
_SERVLET = "org.apache.iceberg.rest.RESTCatalogServlet"
_CLASS_PATH = jars_of("catalog", "catalog-launcher", "catalog")


def _launch(site: Site) -> Launch:
    # SQLite's driver unpacks a library at each start, and leaves it behind when it is killed.
    options = [*simple_logging(info="org.eclipse.jetty.server", off=_SERVLET), "-Dorg.sqlite.tmpdir=."]
    return Launch(
        command=(
            *java(site, _CLASS_PATH, heap_mib=160, options=options),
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
    class_path=_CLASS_PATH,
)
