"""The Iceberg REST catalog keeps its list of tables in SQLite, so that it survives a restart."""

from lab.components.jvm.class_path import jars_of
from lab.components.jvm.launching import java, simple_logging, trust_files
from lab.components.s3.server import WAREHOUSE_BUCKET
from lab.core.probes import HttpProbe
from lab.core.server import Launch, Service, Site

# It logs every "no such table" as an error with a stack trace, which its client gets anyway.
_SERVLET = "org.apache.iceberg.rest.RESTCatalogServlet"
CLASS_PATH = jars_of("catalog", "catalog-launcher", "catalog")


def _launch(site: Site) -> Launch:
    # SQLite's driver unpacks a library at each start, and leaves it behind when it is killed.
    options = [*simple_logging(info="org.eclipse.jetty.server", off=_SERVLET), "-Dorg.sqlite.tmpdir=."]
    return Launch(
        command=(
            # The heap has room to load a table with days of empty snapshots, so that they can be expired.
            *java(site, CLASS_PATH, heap_mib=384, options=options),
            *("RestCatalog", site.bind, str(site.port("catalog")), f"s3://{WAREHOUSE_BUCKET}"),
        ),
        environment=site.endpoints.by_component["s3"].variables,
        files=trust_files(site),
    )


CATALOG = Service(
    name="catalog",
    launch=_launch,
    probe=HttpProbe("catalog", "/v1/namespaces"),
    artifacts=("jdk", "catalog", "catalog-launcher"),
    memory_limit_mib=672,
    memory_usual_mib=150,
    ports={"catalog": 8181},
    has_api=True,
    name_in_lineage="catalog:8181",
)
