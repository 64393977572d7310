"""Marquez, and the PostgreSQL that it keeps its graph in."""

from lab.artifacts.pins import pins
from lab.definition.endpoints import OWN_CREDENTIAL
from lab.services.declaration import Launch, Service, Site
from lab.services.jvm import jars_of, java
from lab.services.probes import HttpProbe, PostgresProbe
from lab.services.templates import render

_DATABASE_USER = "marquez"
_CLASS_PATH = jars_of("marquez", "marquez")


def _launch_postgres(site: Site) -> Launch:
    programs = f"{site.artifact('postgres')}/bin"
    settings = {
        "listen_addresses": site.bind,
        "port": site.port("postgres"),
        "hba_file": f"{site.config}/pg_hba.conf",
        # A socket's path may not be longer than about 100 bytes, which a lab's home easily is.
        "unix_socket_directories": "",
        "shared_buffers": "32MB",
        # Its files then live and die with the data folder, also after a kill.
        "dynamic_shared_memory_type": "mmap",
        "jit": "off",
    }
    return Launch(
        command=(
            f"{programs}/postgres",
            "-D",
            "database",
            *(f"--{key}={value}" for key, value in settings.items()),
        ),
        setup=(
            *(f"{programs}/initdb", "-D", "database", "--username", _DATABASE_USER, "--no-sync"),
            *(
                "--encoding",
                "UTF8",
                "--no-locale",
                "--auth",
                "scram-sha-256",
                "--pwfile",
                f"{site.config}/password",
            ),
        ),
        # It takes a zombie, or another process with the old pid, for a server that still runs.
        leftovers=("database/postmaster.pid",),
        # On macOS it dies without a valid locale.
        environment={"TZ": "UTC", "LC_ALL": "C"},
        files={"password": f"{OWN_CREDENTIAL}\n", "pg_hba.conf": "host all all all scram-sha-256\n"},
    )


def _launch_marquez(site: Site) -> Launch:
    config = render(
        "config/marquez.yml",
        bind=site.bind,
        port=site.port("marquez"),
        admin_port=site.port("marquez-admin"),
        database=f"{site.host('postgres')}:{site.port('postgres')}",
        user=_DATABASE_USER,
        password=OWN_CREDENTIAL,
    )
    return Launch(
        command=(
            *java(site, _CLASS_PATH, heap_mib=320),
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
    return Launch(command=(), environment=environment)


def marquez_web() -> Service:
    """Marquez's UI, which is published only as an image."""
    return Service(
        name="marquez-web",
        launch=_launch_web,
        probe=HttpProbe("marquez-web", "/healthcheck"),
        artifacts=(),
        memory_limit_mib=256,
        memory_usual_mib=60,
        ports={"marquez-web": 3000},
        image=pins().images["marquez-web"],
    )


POSTGRES = Service(
    name="postgres",
    launch=_launch_postgres,
    probe=PostgresProbe("postgres", _DATABASE_USER),
    artifacts=("postgres",),
    memory_limit_mib=512,
    memory_usual_mib=80,
    ports={"postgres": 5432},
    scheme="postgresql",
    # On SIGTERM it would wait for its clients to leave.
    stop_signal="SIGINT",
    refuses_root=True,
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
    class_path=_CLASS_PATH,
)
