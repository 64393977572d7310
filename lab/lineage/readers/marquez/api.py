"""Send requests to Marquez's API, and decode its answers into typed values."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TypeVar
from urllib.parse import quote

import httpx
import msgspec

from lab.core.errors import InputError, ServiceError
from lab.lineage.readers.marquez.connection import connect, shown

T = TypeVar("T")


class Unanswerable(ServiceError):
    """Marquez is there, but has no answer to this request. It cannot express every name in a URL."""


def path_of(*segments: str) -> str:
    # A segment of dots would be resolved before it is sent.
    return "/".join(quote(each, safe="") if each.strip(".") else "%2E" * len(each) for each in segments)


class Api:
    def __init__(self, http: httpx.Client, url: str) -> None:
        self._http = http
        self._url = shown(url)

    def get(self, shape: type[T], path: str, **query: str | int) -> T:
        try:
            response = self._http.get(path, params=query)
        except httpx.HTTPError as error:
            raise ServiceError(
                f"Marquez at {self._url} does not answer: {str(error) or type(error).__name__}",
                "Check the URL, and that Marquez is running.",
            ) from None
        if response.status_code in (401, 403):
            raise ServiceError(
                f"Marquez at {self._url} refuses access ({response.status_code}).", "Set OPENLINEAGE_API_KEY."
            )
        if not response.is_success:
            kind = Unanswerable if response.status_code in (400, 404, 500) else ServiceError
            raise kind(
                f"Marquez at {self._url} answered {response.status_code} to /api/v1/{path}.",
                "Check that this is the URL of Marquez's API, and see its log.",
            )
        try:
            # The answer about a run that has no facets is empty.
            return msgspec.json.decode(response.content or b"{}", type=shape)
        except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
            raise InputError(
                f"{self._url} does not answer /api/v1/{path} as Marquez does: {error}",
                "Give the URL of the API of Marquez 0.50.",
            ) from None


@contextmanager
def api_of(url: str, api_key: str | None) -> Iterator[Api]:
    with connect(url, api_key) as http:
        yield Api(http, url)
