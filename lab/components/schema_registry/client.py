"""The lab asks a schema registry through Confluent's API."""

import json
from typing import Any
from urllib.parse import quote

from lab.core.endpoints import Endpoints
from lab.core.errors import ServiceError
from lab.core.http import RefusedError, UnreachableError, client

# The endpoint's property for `user:password`, under the name that Confluent's clients give it.
USER_INFO = "basic.auth.user.info"


class UndecodableError(Exception):
    """The message says what is wrong with a record's value, and quotes nothing of it."""


class Registry:
    def __init__(self, endpoints: Endpoints, timeout_s: float = 30) -> None:
        self._url = endpoints.url("schema_registry") or ""
        user, _, password = endpoints.properties("schema_registry").get(USER_INFO, "").partition(":")
        self._http = client(self._url, timeout_s=timeout_s, auth=(user, password) if user else None)

    def subjects(self) -> list[str]:
        subjects = self._ask("GET", "subjects")
        if not isinstance(subjects, list):
            raise ServiceError(f"{self._url} lists no subjects, so it is not the URL of Confluent's API.")
        return subjects

    def schema(self, schema_id: int) -> Any:
        """Return the registry's entry for the id in a record, or None."""
        return self._ask("GET", f"schemas/ids/{schema_id}")

    def version(self, subject: str, version: int | str) -> Any:
        """Return the registry's entry for a version of a subject, or None."""
        return self._ask("GET", f"subjects/{quote(subject, safe='')}/versions/{quote(str(version), safe='')}")

    def register(self, subject: str, schema: object) -> int:
        path = f"subjects/{quote(subject, safe='')}/versions"
        return int(self._ask("POST", path, {"schema": json.dumps(schema)})["id"])

    def close(self) -> None:
        self._http.close()

    def _ask(self, method: str, path: str, body: object = None) -> Any:
        import httpx

        server = f"The schema registry at {self._url}"
        try:
            response = self._http.request(method, f"{self._url}/{path}", json=body)
            if response.status_code == 404 and method == "GET":
                return None
            if not response.is_success:
                cause = f"{server} answered {response.status_code}: {response.text[:500]}"
                raise RefusedError(cause, response.status_code)
            return response.json()
        except httpx.HTTPError as error:
            raise UnreachableError(f"{server} does not answer: {error}.", "See `lab status`.") from None
        except ValueError:
            raise ServiceError(f"{server} did not answer in JSON.", "Check its URL.") from None
