"""These checks compare each dataset with what the topic `orders` says it must hold.

Nothing is imported from the jobs. The rules are written out a second time, so that a job's mistake
cannot hide in code that its check shares. Memory grows with the days and customers, not the orders.
"""

from __future__ import annotations

import base64
import hashlib
import json
import re
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, date, datetime, timedelta
from decimal import Context, Decimal
from functools import lru_cache
from itertools import islice
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    from lab.testing import Data

MAX_BYTES = 64 * 1024
LATE_AFTER = timedelta(seconds=60)
WINDOW_S = 5
TEXT_FIELDS = ("order_id", "customer_email", "item", "supplier", "bid_time")
TIME = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}T([01][0-9]|2[0-3])(:[0-9]{2}){2}(\.[0-9]{1,9})?(Z|\+00:00)")
UNIX_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
MILLISECOND = timedelta(milliseconds=1)
# The most windows, and the most numbers, that are held in memory.
HELD = 16_384

Entry = tuple[str, str]  # What it is, and what it holds, as a failure shows them.
Members = tuple[tuple[str, Any], ...]  # A JSON object, with any duplicate keys.
Row = dict[str, Any]
Whole = int | str  # A number, or its digits.
T = TypeVar("T")


def check_archive(data: Data) -> str:
    """The archive holds every record once, malformed ones too, with partition, offset, timestamp and key."""
    return _compare(data, "archive", "records", lambda: _read(data.lines("archive"), _archived_line))


def check_lake(data: Data) -> str:
    """The table holds every valid order once, late ones too, with the email hashed."""
    return _compare(data, "lake", "orders", lambda: _read(data.rows("lake"), _lake_entry))


def check_rejected(data: Data) -> str:
    """The topic holds every malformed record and every late order once."""
    count = _compare(data, "rejected", "records", lambda: _read(_values(data, "rejected"), _rejection))
    return f"{count}, {_expected(data).late:,} of them late"


def check_stats(data: Data) -> str:
    """The last value of each window and supplier adds up the valid orders that are not late."""
    last = _on_disk("CREATE TABLE last (window PRIMARY KEY, totals)")
    updates = _read(_values(data, "stats"), _window)
    while latest := dict(islice(updates, HELD)):
        last.executemany("REPLACE INTO last VALUES (?, ?)", latest.items())
    actual = _Digest(lambda: last.execute("SELECT window, totals FROM last")).filled()
    return _same("windows", _Digest(_expected(data).windows).filled(), actual)


def check_summary(data: Data) -> str:
    """The summary has orders, customers and revenue per supplier and UTC date, late orders included."""
    topic = _expected(data)
    expected = [
        _day_entry(supplier, day, count, len(topic.customers[supplier, day]), Decimal(cents).scaleb(-2))
        for (supplier, day), (count, cents) in topic.days.items()
    ]
    actual = _Digest(lambda: _read(data.rows("summary"), _day)).filled()
    rows = _same("rows", _Digest(lambda: expected).filled(), actual)
    return f"{rows}, revenue {Decimal(sum(cents for _, cents in topic.days.values())).scaleb(-2):,}"


# What a record means

_WIDE = Context(prec=80)


@lru_cache(HELD)
def _number(text: str) -> Decimal | bytes:
    """A number beyond an order's limits stays as it was spelled."""
    too_long = len(text) > 64 or len(text.lower().partition("e")[2].lstrip("+-")) > 3
    return text.encode() if too_long else Decimal(text).normalize(_WIDE)


_JSON = json.JSONDecoder(object_pairs_hook=tuple, parse_float=_number, parse_int=_number)


def _members(value: bytes | None) -> Members | None:
    try:
        document = _JSON.decode((value or b"").decode())
    except (ValueError, RecursionError):
        return None
    return document if isinstance(document, tuple) else None


def _order(value: bytes | None, members: Members | None) -> Row | None:
    if value is None or len(value) > MAX_BYTES or members is None or len(members) != 6:
        return None
    order = dict(members)
    price = order.get("price")
    if not (isinstance(price, Decimal) and price.adjusted() < 8 and price == round(price, 2)):
        return None
    try:
        # Raises for a field that is absent, is no string, or holds half a surrogate pair.
        " ".join([order[name] for name in TEXT_FIELDS]).encode()
        if not TIME.fullmatch(order["bid_time"]):
            return None
        order["bid_time"] = datetime.fromisoformat(order["bid_time"])
    except (KeyError, TypeError, ValueError):
        return None
    return _completed(order)


def _completed(order: Row) -> Row | None:
    order["customer_hash"] = _sha256(order["customer_email"])
    return order if 1970 <= order["bid_time"].year < 2200 else None


@lru_cache(1024)
def _sha256(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def _any_record(value: bytes | None) -> tuple[Row | None, str]:
    members = _members(value)
    return _order(value, members), _content(value, members)


def _consequences(record: Any) -> tuple[dict[str, Entry], Row | None]:
    """Return what the record must have put into each dataset, and its order if it is one."""
    value, key = record.value, record.key
    order, content = _usual_order(value) or _any_record(value)
    entries = {"archive": _archive_entry(record.partition, record.offset, record.timestamp, key, content)}
    if order:
        entries["lake"] = _lake_entry(order)
    if not order or UNIX_EPOCH + record.timestamp * MILLISECOND - order["bid_time"] > LATE_AFTER:
        payload = None if value is None else value[:MAX_BYTES].decode(errors="backslashreplace")
        entries["rejected"] = _rejected_entry(payload, late=order is not None)
    return entries, order


class _Expected:
    """Computes all that the checks need, in one pass over the topic."""

    def __init__(self, data: Data) -> None:
        self.data = data
        self.late = 0
        self.digests = {name: _Digest(self._again(name)) for name in ("archive", "lake", "rejected")}
        self._on_time = _on_disk("CREATE TABLE parts (start, supplier, count, cents)")
        self._unsaved: dict[tuple[int, str], list[int]] = defaultdict(lambda: [0, 0])
        self.days: dict[tuple[str, date], list[int]] = defaultdict(lambda: [0, 0])
        self.customers: dict[tuple[str, date], set[str]] = defaultdict(set)
        for record in data.records("orders"):
            entries, order = _consequences(record)
            for name, entry in entries.items():
                self.digests[name].add(entry)
            if order:
                self._count(order, late="rejected" in entries)
        self._save()

    def windows(self) -> Iterator[Entry]:
        query = "SELECT start, supplier, sum(cents), sum(count) FROM parts GROUP BY start, supplier"
        for start, supplier, cents, count in self._on_time.execute(query):
            total = _money(Decimal(cents).scaleb(-2))
            yield _window_entry(_utc(start), _utc(start + WINDOW_S), supplier, total, count)

    def _again(self, name: str) -> Callable[[], Iterator[Entry]]:
        return lambda: filter(
            None, (_consequences(each)[0].get(name) for each in self.data.records("orders"))
        )

    def _count(self, order: Row, late: bool) -> None:
        supplier, time = order["supplier"], order["bid_time"]
        key = supplier, time.date()
        self.customers[key].add(order["customer_email"])
        cents, day = int(order["price"] * 100), self.days[key]
        day[0] += 1
        day[1] += cents
        if late:
            self.late += 1
        else:
            window = self._unsaved[int(time.timestamp()) // WINDOW_S * WINDOW_S, supplier]
            window[0] += 1
            window[1] += cents
            if len(self._unsaved) >= HELD:
                self._save()

    def _save(self) -> None:
        parts = ((*window, *totals) for window, totals in self._unsaved.items())
        self._on_time.executemany("INSERT INTO parts VALUES (?, ?, ?, ?)", parts)
        self._unsaved.clear()


_latest: list[_Expected] = []


def _expected(data: Data) -> _Expected:
    """The checks of one attempt are given the same `data`, and share its pass over the topic."""
    if not _latest or _latest[0].data is not data:
        _latest[:] = [_Expected(data)]
    return _latest[0]


# One spelling of each dataset's entries, for both sides of a comparison


def _money(amount: Decimal) -> str:
    cents = f"{amount + Decimal(0):.2f}"  # Adding zero turns -0 into 0.
    return cents if Decimal(cents) == amount else str(amount)


@lru_cache(1024)
def _utc(seconds: int) -> str:
    return f"{UNIX_EPOCH + timedelta(seconds=seconds):%Y-%m-%dT%H:%M:%SZ}"


def _content(value: bytes | None, members: Members | None) -> str:
    return repr(value if members is None else sorted(members, key=lambda member: member[0]))


def _archive_entry(
    partition: Whole, offset: Whole, timestamp: Whole, key: bytes | None, content: str
) -> Entry:
    return f"partition {partition} offset {offset}", f"timestamp {timestamp}, key {key!r}, {content}"


def _archived_line(line: bytes) -> Entry:
    if usual := _usual_line(line):
        return usual
    members = _members(line) or ()
    kafka = dict(dict(members)["_kafka"])
    own = tuple(member for member in members if member[0] != "_kafka")
    content = _content(None, own)
    if [name for name, _ in own] == ["_raw"]:
        value = None if own[0][1] is None else base64.b64decode(own[0][1], validate=True)
        # Any record may be kept whole, except an order: that has to be readable as columns.
        inner = _members(value)
        content = ("in _raw: " if _order(value, inner) else "") + _content(value, inner)
    partition, offset, timestamp = (_whole(kafka[name]) for name in ("partition", "offset", "timestamp"))
    key = None if kafka["key"] is None else kafka["key"].encode()
    if "key_base64" in kafka:  # A key that is not UTF-8.
        key = base64.b64decode(kafka["key_base64"], validate=True)
    return _archive_entry(partition, offset, timestamp, key, content)


def _whole(number: Any) -> int:
    if number != int(number):
        raise ValueError("not a whole number")
    return int(number)


def _lake_entry(row: Row) -> Entry:
    # A failure is printed and sent as lineage, so it must not repeat an email that has leaked.
    customer = "(an email)" if "@" in row["customer_hash"] else row["customer_hash"]
    return f"order {row['order_id']!r}", (
        f"price {_money(row['price'])}, item {row['item']!r}, supplier {row['supplier']!r}, "
        f"bid_time {row['bid_time'].astimezone(UTC).isoformat()}, customer_hash {customer}"
    )


def _rejected_entry(payload: str | None, late: bool) -> Entry:
    # Filed under its first bytes, which hold the order id, so that a changed payload is shown beside it.
    return f"record {(payload or '')[:32]!r}", f"{'late' if late else 'malformed'}, {payload!r}"


def _rejection(value: bytes | None) -> Entry:
    row = dict(_members(value) or ())
    if not (isinstance(row["reason"], str) and row["reason"]):
        raise ValueError("no reason")
    return _rejected_entry(row["payload"], late=row["reason"] == "late")


def _window_entry(start: str, end: str, supplier: str, total: str, count: Whole) -> Entry:
    return f"{supplier!r} from {start}", f"to {end}, total_price {total}, order_count {count}"


def _window(value: bytes | None) -> Entry:
    if usual := _usual_window(value):
        return usual
    row = dict(_members(value) or ())
    count, total = _whole(row["order_count"]), _money(row["total_price"])
    entry = _window_entry(row["window_start"], row["window_end"], row["supplier"], total, count)
    "".join(entry).encode()  # Raises for half a surrogate pair, even in totals that later ones replace.
    return entry


def _day_entry(supplier: str, day: date, orders: int, customers: int, revenue: Decimal) -> Entry:
    return (
        f"{supplier!r} on {day}",
        f"order_count {orders}, customer_count {customers}, revenue {_money(revenue)}",
    )


def _day(row: Row) -> Entry:
    return _day_entry(
        row["supplier"], row["bid_date"], row["order_count"], row["customer_count"], row["revenue"]
    )


def _values(data: Data, name: str) -> Iterator[bytes | None]:
    return (record.value for record in data.records(name))


def _read(items: Iterable[T], as_entry: Callable[[T], Entry]) -> Iterator[Entry]:
    for item in items:
        try:
            yield as_entry(item)
        except (ArithmeticError, AttributeError, KeyError, TypeError, ValueError):
            yield "an entry in the wrong format", repr(item)


# Shortcuts for records in the usual spelling. Each gives what the rules above would, or else None.

_TEXT = r'"([^"\\\x00-\x1f]*+)"'  # A JSON string without an escape.
_WHOLE = r"(0|[1-9][0-9]{0,17})"
_AMOUNT = r"((?:0|[1-9][0-9]{0,7})\.[0-9]{2})"
_FIELDS = (
    f'"order_id":{_TEXT},"customer_email":{_TEXT},"item":{_TEXT},'
    f'"price":{_AMOUNT},"supplier":{_TEXT},"bid_time":{_TEXT}'
)
_PLACE = f'"partition":{_WHOLE},"offset":{_WHOLE},"timestamp":{_WHOLE},"key":{_TEXT}'
_ORDER = re.compile(f"{{{_FIELDS}}}")
_LINE = re.compile(f'{{{_FIELDS},"_kafka":{{{_PLACE}}}}}')
_WINDOW = re.compile(
    f'{{"window_start":{_TEXT},"window_end":{_TEXT},"supplier":{_TEXT},'
    f'"total_price":{_AMOUNT},"order_count":{_WHOLE}}}'
)


def _parts(pattern: re.Pattern[str], value: bytes | None) -> tuple[str, ...] | None:
    try:
        found = pattern.fullmatch(value.decode()) if value and len(value) <= MAX_BYTES else None
    except UnicodeDecodeError:
        return None
    return found.groups() if found else None


def _usual_content(order_id: str, email: str, item: str, price: str, supplier: str, time: str) -> str:
    return (
        f"[('bid_time', {time!r}), ('customer_email', {email!r}), ('item', {item!r}), "
        f"('order_id', {order_id!r}), ('price', {_number(price)!r}), ('supplier', {supplier!r})]"
    )


def _usual_order(value: bytes | None) -> tuple[Row | None, str] | None:
    if not (parts := _parts(_ORDER, value)) or not TIME.fullmatch(parts[5]):
        return None
    order_id, email, item, price, supplier, time = parts
    order: Row = {"order_id": order_id, "customer_email": email, "item": item, "supplier": supplier}
    try:
        order["price"], order["bid_time"] = _number(price), datetime.fromisoformat(time)
    except ValueError:
        return None
    return _completed(order), _usual_content(*parts)


def _usual_line(line: bytes) -> Entry | None:
    if not (parts := _parts(_LINE, line)):
        return None
    partition, offset, timestamp, key = parts[6:]
    return _archive_entry(partition, offset, timestamp, key.encode(), _usual_content(*parts[:6]))


def _usual_window(value: bytes | None) -> Entry | None:
    if not (parts := _parts(_WINDOW, value)):
        return None
    start, end, supplier, total, count = parts
    return _window_entry(start, end, supplier, total, count)


# Comparing without holding either side


def _on_disk(table: str) -> sqlite3.Connection:
    """Open a database that is deleted with its connection, since windows grow in number with the orders."""
    database = sqlite3.connect("", check_same_thread=False)
    database.execute(table)
    return database


class _Digest:
    """Sums up hashes in buckets, which come out equal for the same entries in any order."""

    BUCKETS = 4096
    # These few buckets keep their entries. A store that is only behind differs in nearly all buckets,
    # so the lab can poll it without a second pass.
    KEPT = 16

    def __init__(self, entries: Callable[[], Iterable[Entry]]) -> None:
        self._entries = entries
        self._kept: Counter[Entry] = Counter()
        self.sums = [0] * self.BUCKETS
        self.count = 0

    def add(self, entry: Entry) -> None:
        bucket = hash(entry[0]) % self.BUCKETS
        self.sums[bucket] += hash("\0".join(entry))
        self.count += 1
        if bucket < self.KEPT:
            self._kept[entry] += 1

    def filled(self) -> _Digest:
        for entry in self._entries():
            self.add(entry)
        return self

    def entries_in(self, buckets: list[int]) -> Counter[Entry]:
        entries = self._kept.elements() if max(buckets) < self.KEPT else self._entries()
        return Counter(entry for entry in entries if hash(entry[0]) % self.BUCKETS in buckets)


def _compare(data: Data, name: str, unit: str, actual: Callable[[], Iterable[Entry]]) -> str:
    return _same(unit, _expected(data).digests[name], _Digest(actual).filled())


def _same(unit: str, expected: _Digest, actual: _Digest) -> str:
    differing = [bucket for bucket, total in enumerate(expected.sums) if total != actual.sums[bucket]][:3]
    if not differing:
        return f"{actual.count:,} {unit}"
    wanted, found = expected.entries_in(differing), actual.entries_in(differing)
    missing, extra = dict(sorted(wanted - found)), dict(sorted(found - wanted))
    examples = []
    for name in sorted(missing | extra)[:3]:
        if name not in extra:
            examples.append(f"{name} is missing")
        elif name in missing:
            examples.append(f"{name} has {_contrast(extra[name], missing[name])}")
        elif (name, extra[name]) in wanted:
            examples.append(f"{name} is there {found[name, extra[name]]} times")
        else:
            examples.append(f"{name} does not belong there ({extra[name][:160]})")
    counts = f"expected {expected.count:,} {unit}, found {actual.count:,}"
    raise AssertionError("; ".join([counts, *examples]))


def _contrast(found: str, wanted: str) -> str:
    """Show both texts from a little before the first place where they differ."""
    place = next((at for at, pair in enumerate(zip(found, wanted, strict=False)) if pair[0] != pair[1]), 0)
    start = max(0, place - 40)
    return ", not ".join(f"<{'…' * bool(start)}{text[start : place + 40]}>" for text in (found, wanted))
