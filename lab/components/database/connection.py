"""Every statement that the lab sends to the source database goes through this module."""

import contextlib
import functools
import ssl
from collections.abc import Iterator, Mapping
from typing import Any

import pg8000.native

from lab.core.component import OUTSIDE_TIMEOUT_S
from lab.core.endpoints import Endpoints
from lab.core.errors import ServiceError

_STATEMENT_TIMEOUT_S = 300
# A job that holds a table's lock would otherwise stall the lab without a word.
_SESSION = {"lock_timeout": "30s", "TimeZone": "UTC", "DateStyle": "ISO", "client_encoding": "UTF8"}


class RefusedError(ServiceError):
    """The database has refused a statement or a login. `code` is the SQLSTATE."""

    def __init__(self, fields: Mapping[str, str]) -> None:
        # The other fields may quote a row's values.
        super().__init__(f"The database says: {fields.get('M', '')}.")
        self.code, self.fields = fields.get("C", ""), fields


class Connection(pg8000.native.Connection):  # type: ignore[misc]
    def run(self, sql: str, **values: object) -> list[list[Any]]:
        """Run statements, or else one in which `:name` stands for a value. Raise RefusedError."""
        try:
            return super().run(sql, **values) or []
        except pg8000.native.DatabaseError as error:
            raise RefusedError(error.args[0]) from None


@contextlib.contextmanager
def connected(endpoints: Endpoints) -> Iterator[Connection]:
    """Open a connection in autocommit mode, and turn its errors into ServiceErrors."""
    try:
        connection = _connect(endpoints.properties("database"))
        try:
            # The driver has one timeout for logging in and for statements.
            connection._usock.settimeout(_STATEMENT_TIMEOUT_S)
            yield connection
        finally:
            with contextlib.suppress(pg8000.native.InterfaceError, OSError):
                connection.close()
    except pg8000.native.DatabaseError as error:
        raise RefusedError(error.args[0]) from None
    except (pg8000.native.InterfaceError, ssl.SSLError, ConnectionError, TimeoutError) as error:
        raise ServiceError(
            f"The database at {endpoints.url('database')} does not answer: {error.__cause__ or error}.",
            "`lab status` shows whether it runs.",
        ) from None


def query(endpoints: Endpoints, statement: str, **values: object) -> list[list[Any]]:
    """Run one statement, in which `:name` stands for a value, on a connection of its own."""
    with connected(endpoints) as connection:
        return connection.run(statement, **values)


def _connect(properties: Mapping[str, str]) -> Connection:
    connect = functools.partial(
        Connection,
        properties["user"],
        host=properties["host"],
        port=int(properties["port"]),
        database=properties["dbname"],
        password=properties["password"],
        timeout=OUTSIDE_TIMEOUT_S,
        application_name="lineage-lab",
        startup_params=_SESSION,
    )
    mode = properties.get("sslmode", "prefer")
    try:
        return connect(ssl_context=mode != "disable" and _tls(mode, properties.get("sslrootcert")))
    except pg8000.native.InterfaceError as error:
        if mode == "prefer" and str(error) == "Server refuses SSL":
            return connect(ssl_context=False)
        raise


def _tls(mode: str, authority: str | None) -> ssl.SSLContext:
    if not mode.startswith("verify"):
        # The driver's own context checks no certificate either, but spends 25 ms on loading the system's.
        unchecked = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        unchecked.check_hostname, unchecked.verify_mode = False, ssl.CERT_NONE
        return unchecked
    try:
        context = ssl.create_default_context(cafile=authority)
    except OSError as error:
        raise ServiceError(f"The database's sslrootcert, {authority}, cannot be read: {error}.") from None
    context.check_hostname = mode == "verify-full"
    return context
