"""JSON requests to the lab's own engines. With the standard library, which `lab status` imports quickly."""

import http.client
import json
from typing import Any
from urllib.parse import urlsplit

from lab.core.errors import ServiceError
from lab.core.programs import telling_lines


class RefusedError(ServiceError):
    def __init__(self, cause: str, status: int) -> None:
        super().__init__(cause)
        self.status = status


class UnreachableError(ServiceError):
    pass


def request(server: str, method: str, url: str, body: object = None, *, timeout_s: float = 30) -> Any:
    """The decoded answer, or None for a 404 or an empty one."""
    parts = urlsplit(url)
    connection = http.client.HTTPConnection(parts.netloc, timeout=timeout_s)
    try:
        connection.request(
            method,
            parts._replace(scheme="", netloc="").geturl(),
            None if body is None else json.dumps(body),
            {"Content-Type": "application/json"},
        )
        response = connection.getresponse()
        content = response.read()
    except (OSError, http.client.HTTPException) as error:
        raise UnreachableError(f"{server} does not answer: {error}.", "Run `lab up` to start it.") from None
    finally:
        connection.close()
    if response.status == 404:
        return None
    if response.status >= 400:
        raise RefusedError(f"{server} answered {response.status}: {_message(content)}", response.status)
    return json.loads(content) if content else None


def _message(content: bytes) -> str:
    try:
        answer = json.loads(content)
        # Connect's form, or else Flink's.
        return "\n".join(telling_lines(answer.get("message") or "\n".join(answer["errors"])))[:2000]
    except (ValueError, LookupError, TypeError, AttributeError):
        return content.decode("utf-8", "replace")[:2000]
