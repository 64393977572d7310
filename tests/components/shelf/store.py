"""A list of words on a shelf, as a dataset."""

from collections.abc import Iterator

import msgspec

from lab.artifacts.pins import digest_of
from lab.core.http import request
from lab.core.store import Batch, Store
from lab.lineage.model.graph import Name


class WordsSpec(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    words: str


class WordsStore(Store[WordsSpec]):
    key = "words"
    model = WordsSpec

    def ask(self, method: str, body: list[str] | None = None) -> list[str] | None:
        return request("The shelf", method, f"{self.clients.endpoints.url('shelf')}/{self.spec.words}", body)

    @property
    def identity(self) -> str:
        return f"words:{self.spec.words}"

    def is_named(self, name: Name) -> bool:
        return name.namespace.startswith("shelf:") and name.name == self.spec.words

    def exists(self) -> bool:
        return self.ask("GET") is not None

    def create(self, workers: int) -> None:
        self.ask("PUT", [])

    def delete(self) -> None:
        self.ask("DELETE")

    def version(self) -> str:
        return digest_of(self.ask("GET"))

    def read(self) -> Iterator[dict[str, str]]:
        return ({"word": word} for word in self.ask("GET") or ())

    def scan(self) -> Iterator[Batch]:
        yield {"word": self.ask("GET") or []}
