"""Finds the 5-second window of bid time that an order falls in."""

import time

from orders import Order

WINDOW_S = 5


def _start_s(order: Order) -> int:
    return int(order.bid_time.timestamp()) // WINDOW_S * WINDOW_S


def window_key(order: Order) -> str:
    """Return the key of a supplier's window. Checkpoints hold the totals under it, so do not respell it."""
    return f"{_start_s(order)} {order.supplier}"


def window_bounds(order: Order) -> list[str]:
    """Return the window's start and end, in ISO 8601."""
    start = _start_s(order)
    return [time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(each)) for each in (start, start + WINDOW_S)]
