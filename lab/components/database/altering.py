"""Run a drill's statements exactly once, however the command that runs them is interrupted.

The database's comment says whether they have run. It changes in their own transaction, and is no row that a
reader of the log would see.
"""

from lab.components.database.connection import RefusedError, connected
from lab.components.database.sql import quoted
from lab.core.endpoints import Endpoints
from lab.core.errors import InputError

_MARK = "A drill has changed this database."
_COMMENT = "SELECT shobj_description(oid, 'pg_database') FROM pg_database WHERE datname = current_database()"


def alter(endpoints: Endpoints, statements: str, *, drilled: bool) -> None:
    """Run the statements unless the database is `drilled` already, or is not, as they would leave it."""
    database = quoted(endpoints.properties("database")["dbname"])
    with connected(endpoints) as connection:
        if (connection.run(_COMMENT) == [[_MARK]]) == drilled:
            return
        connection.run(f"BEGIN; COMMENT ON DATABASE {database} IS {repr(_MARK) if drilled else 'NULL'}")
        try:
            connection.run(statements)
            connection.run("COMMIT")
        except RefusedError as refusal:
            raise InputError(refusal.cause) from None
