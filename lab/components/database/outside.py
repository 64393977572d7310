"""These are the keys of `services.database`, and the endpoint that jobs get from them."""

from urllib.parse import parse_qsl, quote, unquote, urlsplit

from msgspec.structs import force_setattr

from lab.core.endpoints import Endpoint
from lab.definition.lab_file import Outside

_SSL_MODES = ("disable", "prefer", "require", "verify-ca", "verify-full")


class OutsideDatabase(Outside, frozen=True):
    """An existing PostgreSQL database, as postgresql://HOST:PORT/NAME. The URL may hold the credentials."""

    user: str = ""
    password: str = ""

    def __post_init__(self) -> None:
        scheme, _, rest = self.url.partition("://")
        credentials, _, place = rest.rpartition("@")
        # Homes and messages hold the URL, so the credentials are moved out of it.
        if credentials:
            user, _, password = credentials.partition(":")
            force_setattr(self, "url", f"{scheme}://{place}")
            force_setattr(self, "user", self.user or unquote(user))
            force_setattr(self, "password", self.password or unquote(password))
        if "${env:" not in self.url:
            self._check()

    def _check(self) -> None:
        try:
            url = urlsplit(self.url)
            is_whole = url.hostname and url.port != 0 and url.path.strip("/")
        except ValueError:
            is_whole = False
        if not (is_whole and url.scheme in ("postgres", "postgresql")):
            raise ValueError("the url must be like postgresql://HOST:PORT/NAME")
        options = dict(parse_qsl(url.query))
        if options.keys() - {"sslmode", "sslrootcert"}:
            raise ValueError("the url may have no other options than sslmode and sslrootcert")
        if options.get("sslmode", "prefer") not in _SSL_MODES:
            raise ValueError(f"sslmode must be one of {', '.join(_SSL_MODES)}")
        if not self.user:
            raise ValueError("a user is missing")


def endpoint_of(database: OutsideDatabase, secrets: tuple[str, ...] = ()) -> Endpoint:
    """The properties have libpq's names."""
    url = urlsplit(database.url)
    host, port, name = url.hostname or "", str(url.port or 5432), unquote(url.path[1:])
    address = f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
    place = f"{address}{url.path}{'?' if url.query else ''}{url.query}"
    user, password = database.user, database.password
    variables = {
        "DATABASE_HOST": host,
        "DATABASE_PORT": port,
        "DATABASE_NAME": name,
        "DATABASE_USER": user,
        "DATABASE_PASSWORD": password,
        "DATABASE_URL": f"postgresql://{quote(user, safe='')}:{quote(password, safe='')}@{place}",
        # Emitters put this one into events, so it holds no credentials.
        "DATABASE_JDBC_URL": f"jdbc:postgresql://{place}",
    }
    properties = {"host": host, "port": port, "dbname": name, "user": user, "password": password}
    return Endpoint(f"postgresql://{place}", properties | dict(parse_qsl(url.query)), variables, secrets)
