"""This module declares PostgreSQL as a part of a lab."""

from lab.components.postgres.server import POSTGRES
from lab.core.component import Component


class Postgres(Component):
    name = "postgres"
    servers = (POSTGRES,)
    withheld_variables = ("PG",)
    artifact_sizes_mib = (("postgres", 250),)


COMPONENT = Postgres()
