"""Reads times as people write them. `03/04/2025` follows the order that the rest of its column shows.

General date parsers fill in what is missing and swap day and month row by row, both in silence.
"""

import re
import unicodedata
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta, timezone
from decimal import Decimal
from functools import lru_cache

from lineage_seeds._rows import ColumnType, shown

_REMEDY = "Write it like 2025-03-31 14:05:00."
_MONTH_NAMES = (
    "january february march april may june july august september october november december",
    "januar februar märz april mai juni juli august september oktober november dezember",
    "janvier février mars avril mai juin juillet août septembre octobre novembre décembre",
    "enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre",
)
_MONTHS = {name: number for names in _MONTH_NAMES for number, name in enumerate(names.split(), 1)} | {
    "mrz": 3
}
# Abbreviations that name several zones, such as CST, IST and BST, are left out.
_ZONE_HOURS = {"z": 0, "utc": 0, "gmt": 0, "cet": 1, "cest": 2, "eet": 2, "eest": 3, "jst": 9}
_ZONE_HOURS |= {"est": -5, "edt": -4, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7}

_ISO = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d.*)?|\d{8}T\d{4}.*", re.ASCII)
_CLOCK = re.compile(
    r"(?:(?<=\d)t)?(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,](?P<fraction>\d+))?)?"
    r" ?(?:(?P<half>[ap])\.?m\b\.?)?"
    rf" ?(?:(?P<zone>{'|'.join(_ZONE_HOURS)})\b)?"
    r" ?(?:(?P<sign>[+-])(?P<hours>\d\d?):?(?P<minutes>[0-5]\d)?(?!\d)(?: \(.*\)| utc|\[.*\])?)?"
)
_FILLER = re.compile(
    r"\b(mon|tues?|wed(nes)?|thu(rs?)?|fri|sat(ur)?|sun)(day)?\b|\b(at|of|de|um|uhr|à)\b|(?<=\d)(st|nd|rd|th)\b"
)
_UNIX_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_SPREADSHEET_EPOCH = datetime(1899, 12, 30, tzinfo=UTC)
_UNIX_TIME_DIGITS = (10, 13, 16, 19)  # Seconds, milliseconds, microseconds, nanoseconds.
# The orders that a date's parts can be in. CERTAIN is for a spelling that shows its own.
DAY_FIRST, MONTH_FIRST, YEAR_FIRST, CERTAIN = "day", "month", "year", ""


class Times(ColumnType):
    """Reads instants in UTC. A two-digit year is taken to come last, with a warning if it need not."""

    remark = "utc"

    def __init__(self) -> None:
        self._shown_by: dict[str, str] = {}
        self._year_first_fits = True
        self._doubtful: str | None = None

    def learn(self, cell: str) -> None:
        if _ISO.fullmatch(cell):
            return
        readings = _readings(cell)
        if len(orders := readings.keys() - {YEAR_FIRST, CERTAIN}) == 1:
            self._shown_by.setdefault(orders.pop(), cell)
        if len(self._shown_by) > 1:
            raise ValueError(
                f"has the day first in {shown(self._shown_by[DAY_FIRST])}, "
                f"but the month first in {shown(self._shown_by[MONTH_FIRST])}.\n{_REMEDY}"
            )
        if YEAR_FIRST not in readings:
            self._year_first_fits &= readings.keys() <= {CERTAIN}
        elif len(set(readings.values())) > 1:
            self._doubtful = self._doubtful or cell

    def doubt(self) -> str | None:
        if not (self._doubtful and self._year_first_fits and (taken := self._taken(self._doubtful))):
            return None
        other = _readings(self._doubtful)[YEAR_FIRST]
        return (
            f"{shown(self._doubtful)} is read with the year last, as {taken.date()}, but every row would "
            f"also fit with the year first. If {other.date()} is meant, write the years with four digits."
        )

    def read(self, cell: str) -> object:
        return self._moment(cell)

    def _moment(self, cell: str) -> datetime:
        if moment := self._taken(cell):
            return moment
        if _readings(cell).keys() <= {YEAR_FIRST}:
            raise ValueError(f"{shown(cell)} is not a date and time in a known zone.\n{_REMEDY}")
        raise ValueError(
            f"{shown(cell)} is ambiguous: it could have the day or the month first, "
            f"and no other row shows which.\n{_REMEDY}"
        )

    def _taken(self, cell: str) -> datetime | None:
        readings = _readings(cell)
        if CERTAIN in readings:
            return readings[CERTAIN]
        moments = {moment for order, moment in readings.items() if order != YEAR_FIRST}
        if len(moments) > 1:
            moments = {readings[order] for order in self._shown_by}
        return moments.pop() if moments else None


class LocalTimes(Times):
    """Reads times without a zone. One that names its zone becomes the time in UTC."""

    def read(self, cell: str) -> datetime:
        return self._moment(cell).replace(tzinfo=None)


class Dates(Times):
    def read(self, cell: str) -> date:
        moment = self._moment(cell)
        if moment.time() != time():
            raise ValueError(f"{shown(cell)} has a time of day.\nWrite the date alone, like 2025-03-31.")
        return moment.date()


@lru_cache(maxsize=1)
def _readings(cell: str) -> dict[str, datetime]:
    """Return the time in UTC under each order of the date's parts that gives one."""
    text = " ".join(unicodedata.normalize("NFKC", cell[:200]).split()).removeprefix("'")
    with suppress(ValueError, OverflowError):
        if _ISO.fullmatch(text):
            moment = datetime.fromisoformat(text)
            return {CERTAIN: moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)}
    with suppress(ValueError, OverflowError):
        if re.fullmatch(r"\d+([.,]\d+)?", text, re.ASCII):
            return {CERTAIN: _from_number(text.replace(",", "."))}
        text = text.lower()
        found = _CLOCK.search(text)
        clock = _clock(found) if found else time(tzinfo=UTC)
        days = _dates(f"{text[: found.start()]} {text[found.end() :]}" if found else text)
        return {order: datetime.combine(day, clock).astimezone(UTC) for order, day in days.items()}
    return {}


def _from_number(text: str) -> datetime:
    whole, _, fraction = text.partition(".")
    if len(whole) in (8, 14) and not fraction:
        return datetime.strptime(whole.ljust(14, "0"), "%Y%m%d%H%M%S").replace(tzinfo=UTC)
    if len(whole) in _UNIX_TIME_DIGITS:
        return _UNIX_EPOCH + timedelta(microseconds=int(Decimal(text).scaleb(16 - len(whole))))
    if len(whole) == 5:  # A spreadsheet's count of days, which needs 8 decimals to tell milliseconds.
        seconds = round(Decimal(text) * 86_400, 3 if len(fraction) >= 8 else 0)
        return _SPREADSHEET_EPOCH + timedelta(milliseconds=int(seconds * 1000))
    raise ValueError(text)


def _clock(found: re.Match[str]) -> time:
    hour = int(found["hour"])
    if found["half"]:
        if hour > 12:
            raise ValueError(found[0])
        hour = hour % 12 + 12 * (found["half"] == "p")
    offset = timedelta(hours=_ZONE_HOURS.get(found["zone"], 0))
    if found["sign"]:
        offset = int(f"{found['sign']}1") * timedelta(
            hours=int(found["hours"]), minutes=int(found["minutes"] or 0)
        )
    microsecond = int((found["fraction"] or "").ljust(6, "0")[:6])
    return time(hour, int(found["minute"]), int(found["second"] or 0), microsecond, timezone(offset))


def _dates(text: str) -> dict[str, date]:
    parts = re.findall(r"\d+|[^\W\d]+|[^\s,./-]", _FILLER.sub(" ", re.sub("[年月日]", " ", text)))
    first, second, third = parts
    if words := [part for part in parts if not part.isdecimal()]:
        (month,) = {
            str(number) for name, number in _MONTHS.items() if len(words[0]) > 2 and name.startswith(words[0])
        }
        first, third = (part for part in parts if part.isdecimal())
        orders = {CERTAIN: (first, month, third) if len(first) == 4 else (third, month, first)}
        if len(first) == len(third) == 2 and second == words[0]:
            orders[YEAR_FIRST] = first, month, third
    elif len(first) == 4 or "年" in text:
        orders = {CERTAIN: (first, second, third)}
    else:
        # No country writes the month first with dots.
        orders = {CERTAIN if "." in text else DAY_FIRST: (third, second, first)}
        orders |= {} if "." in text else {MONTH_FIRST: (third, first, second)}
        orders[YEAR_FIRST] = first, second, third
    dates = {}
    for order, (year, month, day) in orders.items():
        with suppress(ValueError):
            dates[order] = date(_year(year), int(month), int(day))
    return dates


def _year(digits: str) -> int:
    if len(digits) not in (2, 4):
        raise ValueError(digits)
    return int(digits) + (0 if len(digits) == 4 else 1900 if digits >= "70" else 2000)
