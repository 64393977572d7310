"""Finds the 5-second window of bid time that an order falls in."""

import functools
import time

from orders import Order

WINDOW_S = 5
# An order's window start, supplier and cents. Flink pickles what passes from step to step, and plain values
# take a tenth of the time of an `Order`.
Share = tuple[int, str, int]


def share_of(order: Order) -> Share:
    """Return what the order adds to its window."""
    return int(order.bid_time.timestamp()) // WINDOW_S * WINDOW_S, order.supplier, int(order.price * 100)


def window_key(share: Share) -> str:
    """Return the key of a supplier's window. Checkpoints hold the totals under it, so do not respell it."""
    start_s, supplier, _ = share
    return f"{start_s} {supplier}"


@functools.lru_cache(1024)
def window_bounds(start_s: int) -> tuple[str, ...]:
    """Return the window's start and end, in ISO 8601."""
    bounds = map(time.gmtime, (start_s, start_s + WINDOW_S))
    return tuple(time.strftime("%Y-%m-%dT%H:%M:%SZ", each) for each in bounds)
