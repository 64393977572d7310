"""This module declares Marquez's API server and its web UI."""

from lab.artifacts.pins import pins
from lab.components.jvm.class_path import jars_of
from lab.components.jvm.launching import java
from lab.components.postgres.server import DATABASE_USER
from lab.core.endpoints import OWN_CREDENTIAL
from lab.core.probes import HttpProbe
from lab.core.server import Launch, Service, Site
from lab.runtimes.templates import render

CLASS_PATH = jars_of("marquez", "marquez")


def _launch_marquez(site: Site) -> Launch:
    config = render(
        "config/marquez.yml",
        bind=site.bind,
        port=site.port("marquez"),
        admin_port=site.port("marquez-admin"),
        database=f"{site.host('postgres')}:{site.port('postgres')}",
        user=DATABASE_USER,
        password=OWN_CREDENTIAL,
    )
    return Launch(
        command=(
            *java(site, CLASS_PATH, heap_mib=320),
            *("marquez.MarquezApp", "server", f"{site.config}/marquez.yml"),
        ),
        files={"marquez.yml": config},
    )


def _launch_web(site: Site) -> Launch:
    environment = {
        "MARQUEZ_HOST": site.host("marquez"),
        "MARQUEZ_PORT": str(site.port("marquez")),
        "WEB_PORT": str(site.port("marquez-web")),
    }
    url = f"http://127.0.0.1:{site.port('marquez-web')}/healthcheck"
    asking = f"fetch('{url}').then(answer => process.exit(answer.ok ? 0 : 1))"
    return Launch(command=(), environment=environment, health_check=("node", "-e", asking))


# For a rendered project, which has no `lab open` to serve the UI's files.
MARQUEZ_WEB = Service(
    name="marquez-web",
    launch=_launch_web,
    probe=HttpProbe("marquez-web", "/healthcheck"),
    artifacts=(),
    memory_limit_mib=256,
    memory_usual_mib=60,
    ports={"marquez-web": 3000},
    pages={"marquez": "marquez-web"},
    image=lambda: pins().images["marquez-web"],
)


MARQUEZ = Service(
    name="marquez",
    launch=_launch_marquez,
    probe=HttpProbe("marquez", "/api/v1/namespaces"),
    artifacts=("jdk", "marquez"),
    memory_limit_mib=768,
    memory_usual_mib=250,
    ports={"marquez": 5000, "marquez-admin": 5001},
    inner_ports=("marquez-admin",),
    # It does not wait for its database.
    needs=("postgres",),
    has_api=True,
    holds_lineage=True,
)
