"""A lab uses its own source database, or an outside one."""

from lab.components.database.outside import OutsideDatabase, endpoint_of
from lab.components.database.store import NAME_IN_LINEAGE, SqlTableStore
from lab.components.postgres.server import postgres_server
from lab.core.component import Component, Plan
from lab.core.endpoints import OWN_CREDENTIAL, Endpoint, Endpoints

# The name of the lab's own database, and of its superuser.
_OWN = "lab"
SERVER = postgres_server(
    "database",
    _OWN,
    database=_OWN,
    settings={"wal_level": "logical", "max_wal_size": "256MB"},
    name_in_lineage=NAME_IN_LINEAGE,
)


class Database(Component):
    name = "database"
    stores = (SqlTableStore,)
    servers = (SERVER,)
    only_where_used = True
    outside_key = "database"
    outside_model = OutsideDatabase

    def own_endpoint(self, host: str, port: int, *, from_container: bool) -> Endpoint:
        # The lab also asks before it has a host and a port, to learn the variables' names.
        url = f"postgresql://{host or self.name}:{port or 5432}/{_OWN}"
        return endpoint_of(OutsideDatabase(url, _OWN, OWN_CREDENTIAL))

    def outside_endpoint(self, outside: OutsideDatabase) -> Endpoint:
        return endpoint_of(outside, secrets=("DATABASE_PASSWORD", "DATABASE_URL"))

    def check_outside(self, plan: Plan, endpoints: Endpoints) -> None:
        from lab.components.database.connection import query

        query(endpoints, "SELECT 1")

    def alter(self, endpoints: Endpoints, statements: str, *, drilled: bool) -> None:
        from lab.components.database.altering import alter

        alter(endpoints, statements, drilled=drilled)


COMPONENT = Database()
