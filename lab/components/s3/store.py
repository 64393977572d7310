"""This store makes folders in S3 buckets usable as datasets."""

import itertools
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Annotated, Any
from urllib.parse import unquote

import msgspec

from lab.artifacts.pins import digest_of
from lab.core.columns import Tabular
from lab.core.rows import Row, arrow_table, as_json
from lab.core.store import OBJECT_NAMES, Batch, Clients, Document, DocumentStore, UnreadableError

if TYPE_CHECKING:
    from lab.components.s3.objects import Objects
    from lab.lineage.model.graph import Name

_NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"


class FolderSpec(Tabular, frozen=True):
    """A folder is the objects of a bucket that are under a prefix."""

    bucket: Annotated[str, msgspec.Meta(pattern=r"^[a-z0-9][a-z0-9.-]{1,61}[a-z0-9]$")]
    prefix: str = ""


def objects(clients: Clients) -> "Objects":
    from lab.components.s3.objects import Objects

    return clients.get(Objects)


def _partition(folder: str) -> tuple[str, str | None]:
    column, _, value = folder.partition("=")
    return unquote(column), None if value == _NULL_PARTITION else unquote(value)


class FolderStore(DocumentStore[FolderSpec]):
    key = "bucket"
    model = FolderSpec
    reader = "lines"
    exists_when_empty = False

    @property
    def _folder(self) -> str:
        return self.spec.prefix.strip("/")

    @property
    def identity(self) -> str:
        return f"folder:{self.spec.bucket}/{self._folder}"

    def is_named(self, name: "Name") -> bool:
        return name.namespace == f"s3://{self.spec.bucket}" and name.name.strip("/") == self._folder

    def exists(self) -> bool:
        """A folder exists while it holds an object."""
        return objects(self.clients).has_bucket(self.spec.bucket) and any(self._listing())

    def create(self, workers: int) -> None:
        objects(self.clients).ensure_bucket(self.spec.bucket)

    def delete(self) -> None:
        if objects(self.clients).has_bucket(self.spec.bucket):
            objects(self.clients).empty(self.spec.bucket, self._folder)

    def version(self) -> str:
        return digest_of(list(self._listing()))

    def read(self) -> Iterator[bytes]:
        return (each.value or b"" for each in self.documents())

    def scan(self) -> Iterator[Batch]:
        from lab.components.s3.formats import FORMATS, UnknownFormatError, batches_in

        unknown = 0
        for key, _ in self._listing():
            # A job that partitions by a column puts its values there, and nowhere else.
            yield {OBJECT_NAMES: [key.removeprefix(self._folder)]}
            try:
                with objects(self.clients).downloaded(self.spec.bucket, key) as file:
                    yield from batches_in(file, key)
            except UnknownFormatError:
                unknown += 1
        if unknown:
            raise UnreadableError(f"{unknown:,} of its objects cannot be taken as {FORMATS}.")

    def is_empty(self) -> bool:
        return not any(self._listing())

    def load(self, rows: Sequence[Row]) -> None:
        self.write([Document(as_json(row), f"{self._folder}/seed.jsonl".lstrip("/")) for row in rows])

    def arrow(self) -> Any:
        return arrow_table(self._rows(), self.columns)

    def _rows(self) -> Iterator[Row]:
        from lab.components.s3.formats import FORMATS, UnknownFormatError, rows_in

        for key, _ in self._listing():
            *folders, name = key.removeprefix(self._folder).strip("/").split("/")
            # Engines keep their markers and unfinished files under such names.
            if any(each.startswith(("_", ".")) and "=" not in each for each in (*folders, name)):
                continue
            values = dict(_partition(each) for each in folders if "=" in each)
            try:
                with objects(self.clients).downloaded(self.spec.bucket, key) as file:
                    for row in rows_in(file, key, self.columns):
                        yield {
                            **row,
                            **{column: each for column, each in values.items() if column not in row},
                        }
            except UnknownFormatError:
                cause = f"The object {name} in s3://{self.spec.bucket} is damaged, or is not {FORMATS}."
                raise UnreadableError(
                    cause, "A CSV file needs a header, and as many cells in each row."
                ) from None

    def documents(self) -> Iterator[Document]:
        for key, _ in self._listing():
            yield from (Document(line, key) for line in objects(self.clients).lines(self.spec.bucket, key))

    def write(self, documents: Sequence[Document]) -> None:
        default = f"{self._folder}/sample.jsonl".lstrip("/")
        for key, lines in itertools.groupby(documents, key=lambda each: each.place or default):
            content = b"".join((each.value or b"") + b"\n" for each in lines)
            objects(self.clients).put(self.spec.bucket, key, content)

    def _listing(self) -> Iterator[tuple[str, str]]:
        return objects(self.clients).listing(self.spec.bucket, self._folder)
