"""Read the private columns' values, and then each dataset once for all of them."""

import functools
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from typing import Any

from lab.core.errors import ServiceError
from lab.core.store import DOCUMENT, OBJECT_NAMES, Batch, Store, UnreadableError
from lab.lifecycle.private_data.search import Search
from lab.lifecycle.private_data.texts import ColumnPath, column_texts, members, text_of
from lab.lifecycle.private_data.values import Values

# JSON can have any number of names.
_MOST_COLUMNS = 20
_PLAIN_NAME = re.compile(r"[^\W\d][\w -]{0,63}|\([a-z ]+\)")


def run_searches(searches: Sequence[Search], datasets: Mapping[str, Store[Any]]) -> None:
    """Fill in each search's results. A dataset that does not exist holds nothing."""
    with ExitStack() as stack:
        scanner = _Scanner({search: stack.enter_context(closing(Values())) for search in searches})
        for search in searches:
            scanner.load(search, datasets)
        for name, store in datasets.items():
            if concerned := [each for each in searches if each.values and name in each.targets]:
                with _noting_failure(name, concerned):
                    if not store.exists():
                        for search in concerned:
                            search.absent.append(name)
                        continue
                    for batch in store.scan():
                        for search in concerned:
                            scanner.search(search, name, batch)


@contextmanager
def _noting_failure(dataset: str, searches: Sequence[Search]) -> Iterator[None]:
    """Keep no more of an error than its kind: a client's message may quote a record or an object's name."""
    try:
        yield
    except Exception as error:  # noqa: BLE001 - a traceback could show a value
        if isinstance(error, UnreadableError):
            reason = error.cause
        elif isinstance(error, ServiceError):
            reason = "its server failed. See `lab status`."
        else:
            reason = f"{type(error).__name__}, whose message is withheld since it could quote a value."
        for search in searches:
            search.unreadable[dataset] = reason


class _Scanner:
    def __init__(self, values: Mapping[Search, Values]) -> None:
        self._values = values
        self._label = functools.lru_cache(4096)(self._printable)

    def load(self, search: Search, datasets: Mapping[str, Store[Any]]) -> None:
        values = self._values[search]
        for name in search.sources:
            with _noting_failure(name, [search]):
                for batch in datasets[name].scan() if datasets[name].exists() else ():
                    values.add(column_texts(batch, search.column))
        # A full disk shows here.
        with _noting_failure(search.sources[0], [search]):
            values.seal()
            search.values, search.too_short = values.count, values.too_short

    def search(self, search: Search, dataset: str, batch: Batch) -> None:
        values = self._values[search]
        rows = max(map(len, batch.values()), default=0)
        search.rows += 0 if OBJECT_NAMES in batch else rows
        found: Counter[str] = Counter()
        # A pivot turns values into names of columns.
        if values.within(batch.keys()):
            found["(column names)"] = rows or 1
        for column, cells in batch.items():
            found.update(self._columns_with_values(values, column, cells))
        for column, count in found.items():
            full = sum(each == dataset for each, _ in search.found) >= _MOST_COLUMNS
            shown = "(other columns)" if full and (dataset, column) not in search.found else column
            search.found[dataset, shown] += count

    def _columns_with_values(self, values: Values, column: str, cells: Sequence[object]) -> Iterator[str]:
        """Search whole cells, which is quick, and take apart only those that hold a value."""
        texts = list(map(text_of, cells))
        leaking = values.within(texts)
        parts = [
            list(members(cell, (column,))) for cell, text in zip(cells, texts, strict=True) if text in leaking
        ]
        leaking |= values.within({text for each in parts for _, text in each} - leaking)
        for each in parts:
            yield from {self._label(path) for path, text in each if text in leaking} or {
                self._label((column,))
            }

    def _printable(self, path: ColumnPath) -> str:
        """Replace the names that could be data, such as the keys of a map."""
        names = path[1:] if path[0] == DOCUMENT and path[1:] else path
        return ".".join(
            name
            if _PLAIN_NAME.fullmatch(name)
            and not any(each.would_show(name) for each in self._values.values())
            else "*"
            for name in names
        )
