"""Marquez keeps its graph in this PostgreSQL server."""

from lab.components.postgres.probe import PostgresProbe
from lab.core.endpoints import OWN_CREDENTIAL
from lab.core.server import Launch, Service, Site

DATABASE_USER = "marquez"


def _launch(site: Site) -> Launch:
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
            *(f"{programs}/initdb", "-D", "database", "--username", DATABASE_USER, "--no-sync"),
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


POSTGRES = Service(
    name="postgres",
    launch=_launch,
    probe=PostgresProbe("postgres", DATABASE_USER),
    artifacts=("postgres",),
    memory_limit_mib=512,
    memory_usual_mib=80,
    ports={"postgres": 5432},
    scheme="postgresql",
    # On SIGTERM it would wait for its clients to leave.
    stop_signal="SIGINT",
    refuses_root=True,
    stops_last=True,
    holds_lineage=True,
)
