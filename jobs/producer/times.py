"""Times as people write them. `03/04/2025` is read by the order that the rest of its column shows.

General date parsers fill in what is missing and swap day and month row by row, both in silence.
"""

import re
import unicodedata
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta, timezone
from decimal import Decimal
from functools import lru_cache

from orders import YEARS

from producer.rows import Ambiguous, shown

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
DAY_FIRST, MONTH_FIRST = "day", "month"


class Times:
    def __init__(self) -> None:
        self._shown_by: dict[str, str] = {}

    def learn(self, cell: str) -> None:
        readings = _readings(cell)
        if len(readings) == 1 and "" not in readings:
            self._shown_by.setdefault(next(iter(readings)), cell)
        if len(self._shown_by) > 1:
            raise ValueError(
                f"bid_time has the day first in {shown(self._shown_by[DAY_FIRST])}, "
                f"but the month first in {shown(self._shown_by[MONTH_FIRST])}.\n{_REMEDY}"
            )

    def read(self, cell: str) -> datetime:
        readings = _readings(cell)
        if not readings:
            raise ValueError(f"bid_time {shown(cell)} is not a date and time in a known zone.\n{_REMEDY}")
        times = set(readings.values())
        if len(times) > 1:
            if not self._shown_by:
                raise Ambiguous(
                    f"bid_time {shown(cell)} is ambiguous: it could have the day or the month first, "
                    f"and no other row shows which.\n{_REMEDY}"
                )
            times = {readings[order] for order in self._shown_by}
        moment = times.pop()
        if moment.year not in YEARS:
            raise ValueError(
                f"bid_time {shown(cell)} is not in the years {YEARS[0]} to {YEARS[-1]}.\n{_REMEDY}"
            )
        return moment


@lru_cache(maxsize=1)
def _readings(cell: str) -> dict[str, datetime]:
    """The time in UTC by which part comes first, or under "" where that is no question."""
    text = " ".join(unicodedata.normalize("NFKC", cell[:200]).split()).removeprefix("'")
    with suppress(ValueError, OverflowError):
        if _ISO.fullmatch(text):
            moment = datetime.fromisoformat(text)
            return {"": moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)}
    with suppress(ValueError, OverflowError):
        if re.fullmatch(r"\d+([.,]\d+)?", text, re.ASCII):
            return {"": _from_number(text.replace(",", "."))}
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
            number for name, number in _MONTHS.items() if len(words[0]) > 2 and name.startswith(words[0])
        }
        day, year = (part for part in parts if part.isdecimal())
        if len(day) == 4:
            day, year = year, day
        return {"": date(_year(year), month, int(day))}
    if len(first) == 4:
        return {"": date(int(first), int(second), int(third))}
    dates = {}
    with suppress(ValueError):
        dates[DAY_FIRST] = date(_year(third), int(second), int(first))
    if "." in text:  # No country writes the month first with dots.
        return {"": dates[DAY_FIRST]} if dates else {}
    with suppress(ValueError):
        dates[MONTH_FIRST] = date(_year(third), int(first), int(second))
    return dates


def _year(digits: str) -> int:
    if len(digits) == 2:
        return int(digits) + (1900 if digits >= "70" else 2000)
    return int(digits)
