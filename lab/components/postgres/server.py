"""Marquez keeps its graph in this PostgreSQL server. The source database is another of the same kind."""

import functools
import shlex
from collections.abc import Mapping

from lab.components.postgres.probe import PostgresProbe
from lab.core.endpoints import OWN_CREDENTIAL
from lab.core.server import Launch, Service, Site

DATABASE_USER = "marquez"


def _launch(name: str, user: str, database: str | None, more: Mapping[str, object], site: Site) -> Launch:
    programs = f"{site.artifact('postgres')}/bin"
    settings = {
        "listen_addresses": site.bind,
        "port": site.port(name),
        "hba_file": f"{site.config}/pg_hba.conf",
        # A socket's path may not be longer than about 100 bytes, which a lab's home easily is.
        "unix_socket_directories": "",
        "shared_buffers": "32MB",
        # Its files then live and die with the data folder, also after a kill.
        "dynamic_shared_memory_type": "mmap",
        "jit": "off",
        **more,
    }
    server = (f"{programs}/postgres", "-D", "database")
    setup: tuple[str, ...] = (
        *(f"{programs}/initdb", "-D", "database", "--username", user, "--no-sync"),
        *("--encoding", "UTF8", "--no-locale", "--auth", "scram-sha-256"),
        *("--pwfile", f"{site.config}/password"),
    )
    if database:
        alone = shlex.join((server[0], "--single", *server[1:], "--exit_on_error=on", "postgres"))
        setup = ("/bin/sh", "-c", f"{shlex.join(setup)} && echo CREATE DATABASE {database} | {alone}")
    return Launch(
        command=(*server, *(f"--{key}={value}" for key, value in settings.items())),
        setup=setup,
        # It takes a zombie, or another process with the old pid, for a server that still runs.
        leftovers=("database/postmaster.pid",),
        # On macOS it dies without a valid locale.
        environment={"TZ": "UTC", "LC_ALL": "C"},
        files={"password": f"{OWN_CREDENTIAL}\n", "pg_hba.conf": "host all all all scram-sha-256\n"},
    )


def postgres_server(
    name: str,
    user: str,
    *,
    database: str | None = None,
    settings: Mapping[str, object] | None = None,
    holds_lineage: bool = False,
    name_in_lineage: str | None = None,
) -> Service:
    """Declare a server whose superuser is `user`, with one more `database` than PostgreSQL's own."""
    return Service(
        name=name,
        launch=functools.partial(_launch, name, user, database, settings or {}),
        probe=PostgresProbe(name, user),
        artifacts=("postgres",),
        memory_limit_mib=512,
        memory_usual_mib=80,
        ports={name: 5432},
        scheme="postgresql",
        # On SIGTERM it would wait for its clients to leave.
        stop_signal="SIGINT",
        refuses_root=True,
        stops_last=True,
        holds_lineage=holds_lineage,
        name_in_lineage=name_in_lineage,
    )


POSTGRES = postgres_server("postgres", DATABASE_USER, holds_lineage=True)
