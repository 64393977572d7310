"""These are the parts of lab.yaml that no component owns. schema.py adds the components' keys."""

import os
import re
from collections.abc import Mapping
from typing import Annotated, Literal
from urllib.parse import urlsplit

import msgspec
from msgspec import Meta, field

from lab.core.endpoints import JOURNAL_TOKEN_VARIABLE
from lab.core.engine import Pipeline, Scalar, Text, as_text
from lab.core.errors import InputError
from lab.definition.drills import Drill
from lab.definition.proving import Experiment

# Names become file names, consumer groups and parts of URLs.
Identifier = Annotated[str, Meta(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]{0,62}$")]
HttpUrl = Annotated[str, Meta(pattern=r"^(https?://\S+|\$\{env:.*)$")]


class Model(msgspec.Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    """This is the base of every part of a lab file."""


class Outside(Model, frozen=True):
    """An outside server is one that the lab uses in place of its own.

    A component's subclass adds the credentials.
    """

    url: str

    def container_obstacle(self) -> str | None:
        """Say why the lab's containers could not work with this server, if so."""
        host = urlsplit(f"//{self.url.rpartition('//')[2].split(',')[0]}").hostname or ""
        on_loopback = host in ("localhost", "::1") or host.startswith("127.")
        return "they do not reach this machine's loopback" if on_loopback else None


class OutsideServices(Model, frozen=True):
    """Servers that the lab uses in place of its own. Values may hold ${env:NAME}."""


class Versions(Model, frozen=True):
    """The locked versions of engines, in place of the defaults."""


class JournalEntry(Model, frozen=True):
    """An address of this machine on which the journal listens too. It then requires LAB_JOURNAL_TOKEN."""

    listen: Annotated[str, Meta(pattern=r"^[A-Za-z0-9.-]+:[0-9]{1,5}$")]
    url: Annotated[str, Meta(pattern=r"^https?://[\w.-]+(:[0-9]{1,5})?/?$")] | None = None

    @property
    def address(self) -> str:
        """Return the URL under which other machines reach it."""
        return (self.url or f"http://{self.listen}").rstrip("/")

    def token(self) -> str:
        token = os.environ.get(JOURNAL_TOKEN_VARIABLE, "")
        if not re.fullmatch(r"[\w.~+/=-]{16,512}", token, re.ASCII):
            state = "is not 16 to 512 letters, digits and -._~+/=" if token else "is not set"
            raise InputError(
                f"The journal on {self.listen} needs a token, and {JOURNAL_TOKEN_VARIABLE} {state}.",
                "Export it for every `lab` command. `openssl rand -hex 24` makes one.",
            )
        return token


class LabFile(Model, frozen=True, kw_only=True):
    """A lab: its datasets, its pipelines, and what is checked."""

    version: Literal[1]
    namespace: Annotated[str, Meta(pattern=r"^[A-Za-z0-9_.-]{1,128}$")] = "lab"
    contract: Text | None = None
    openlineage_version: Annotated[str, Meta(pattern=r"^\d+\.\d+\.\d+$")] | None = None
    versions: Versions = Versions()
    services: OutsideServices = OutsideServices()
    journal: JournalEntry | None = None
    # Each is an instance of its store's model.
    datasets: dict[Identifier, msgspec.Struct] = field(default_factory=dict)
    pipelines: dict[Identifier, Pipeline]
    producer: str | None = None
    checks: Text | None = None
    drills: dict[Identifier, Drill] = field(default_factory=dict)
    prove: Experiment | None = None


def as_texts(settings: Mapping[str, Scalar]) -> dict[str, str]:
    return {key: as_text(value) for key, value in settings.items()}
