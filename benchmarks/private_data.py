"""Measure the search of `data.private.*` on made-up orders, each with an email of its own.

The orders are a topic's JSON records, and are searched for in a table of six columns and in a second topic.
They are made in memory, so the figures leave out the stores' clients. Each size runs in a process of its own.
"""

import argparse
import hashlib
import resource
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from typing import Any

from lab.core.store import DOCUMENT, Batch, batched
from lab.lifecycle.private_data.scanner import run_searches
from lab.lifecycle.private_data.search import Search

RECORD = b'{"order_id":"ord-0-%06d","%b":"%b","item":"kettle","price":34.5,"bid_time":"2025-03-01T09:00:00Z"}'


class MadeUp:
    """As much of a store as the search uses. It keeps account of its own CPU time."""

    def __init__(self, orders: int, make: Callable[[list[int]], Batch]) -> None:
        self._orders, self._make, self.cpu_s = orders, make, 0.0

    def exists(self) -> bool:
        return True

    def scan(self) -> Iterator[Batch]:
        for numbers in batched(range(self._orders)):
            start = time.process_time()
            batch = self._make(numbers)
            self.cpu_s += time.process_time() - start
            yield batch


def email(number: int) -> str:
    return f"{hashlib.md5(b'%d' % number).hexdigest()[: 6 + number % 9]}.{number}@example.com"


def measure(orders: int, *, leak: bool) -> None:
    def contact(number: int) -> str:
        return email(number) if leak else hashlib.sha256(email(number).encode()).hexdigest()

    def topic(column: bytes, value: Callable[[int], str]) -> MadeUp:
        return MadeUp(
            orders, lambda some: {DOCUMENT: [RECORD % (n, column, value(n).encode()) for n in some]}
        )

    def table(some: list[int]) -> Batch:
        return {
            "order_id": [f"ord-0-{number:06d}" for number in some],
            "contact": list(map(contact, some)),
            "item": ["kettle"] * len(some),
            "supplier": [f"Supplier {number % 5}" for number in some],
            **dict.fromkeys(("price", "bid_time"), [None] * len(some)),
        }

    datasets: dict[str, Any] = {
        "orders": topic(b"email", email),
        "lake": MadeUp(orders, table),
        "events": topic(b"contact", contact),
    }
    search = Search("email", ["orders"], ["lake", "events"])
    start = time.process_time()
    run_searches([search], datasets)
    cpu_s = time.process_time() - start - sum(each.cpu_s for each in datasets.values())
    expected = {("lake", "contact"): orders, ("events", "contact"): orders} if leak else {}
    if (search.values, search.found, search.unreadable) != (orders, expected, {}):
        raise SystemExit(f"The search came out wrong: {search}")
    peak_mib = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (
        2**20 if sys.platform == "darwin" else 2**10
    )
    print(f"{orders:>9,} orders, {'leaked' if leak else 'hashed'}  {cpu_s:5.1f} CPU s  {peak_mib:4.0f} MiB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--orders", type=int, help="Measure this size alone.")
    parser.add_argument("--leak", action="store_true", help="Put the email into every row that is searched.")
    options = parser.parse_args()
    if options.orders:
        return measure(options.orders, leak=options.leak)
    for orders in ("100000", "1000000"):
        subprocess.run([sys.executable, __file__, "--orders", orders, *sys.argv[1:]], check=True)


if __name__ == "__main__":
    main()
