"""Makes up orders, which follow from the seed and the topic's size alone."""

import re
from collections.abc import Callable, Iterator
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from random import Random

from orders import Order

from producer.records import Record, encode, milliseconds

EPOCH = datetime(2025, 3, 1, 9, tzinfo=UTC)
PACE_MS = 50
DAY_MS = 86_400_000
SUPPLIERS = ("Alder & Oak", "Brightwater", "Café Nord", "Dunmore Tools", "Eastgate")
USUAL_CENTS = {"kettle": 3400, "lamp": 5900, "mug": 850, "notebook": 420, "rucksack": 7900, "stool": 12500}
CUSTOMERS = 400


def _with(field: bytes, json_text: bytes) -> Callable[[bytes], bytes]:
    pattern = re.compile(rb'("%b":)("[^"]*"|[\d.]+)' % field)
    return lambda value: pattern.sub(lambda found: found[1] + json_text, value)


# Taken in turn, so that 1,000 orders show each kind once.
DAMAGES: tuple[Callable[[bytes], bytes | None], ...] = (
    _with(b"price", b'"free"'),
    lambda value: value[: len(value) // 2],
    lambda value: None,
    lambda value: value.replace(b'"item":"', b'"item":"\xff'),
    _with(b"supplier", b"null"),
    lambda value: b"[%b]" % value,
    _with(b"price", b"9.999"),
    lambda value: re.sub(rb'"item":"[^"]*",', b"", value),
    _with(b"bid_time", b'"yesterday"'),
    lambda value: b"PING",
)


def generate(count: int, seed: int, start: int) -> Iterator[Record]:
    """Yield `count` records for a topic that holds `start`. Each hundred's second half has one malformed
    record and one late order, so a batch of up to 50 has neither."""
    # Only random() is promised to give the same numbers in every Python version.
    random = Random(f"{seed}/{start}").random
    items, epoch_ms = list(USUAL_CENTS.items()), milliseconds(EPOCH)
    malformed = late = -1
    for index in range(count):
        if index % 100 == 0:
            malformed, late = index + 50 + int(random() * 25), index + 75 + int(random() * 25)
        # Orders alternate between two days, so that even a small batch reaches two dates of the summary.
        position = start + index
        sent_ms = position % 2 * DAY_MS + position * PACE_MS
        delay_ms = 61_000 + int(random() * 600_000) if index == late else 0
        item, usual_cents = items[int(random() * len(items))]
        order = Order(
            order_id=f"ord-{start}-{index:06d}",
            # Squared, so that a few customers come back often.
            customer_email=f"customer{int(random() ** 2 * CUSTOMERS):03d}@example.com",
            item=item,
            price=Decimal(int(usual_cents * (0.8 + 0.4 * random()))).scaleb(-2),
            supplier=SUPPLIERS[int(random() * len(SUPPLIERS))],
            bid_time=EPOCH + timedelta(milliseconds=sent_ms - delay_ms),
        )
        value = encode(order)
        damaged = DAMAGES[index // 100 % len(DAMAGES)](value) if index == malformed else value
        yield Record(epoch_ms + sent_ms, order.order_id.encode(), damaged)
