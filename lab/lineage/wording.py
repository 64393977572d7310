"""These functions write times, durations, counts and lists for messages."""

from collections.abc import Iterable
from datetime import UTC, datetime, timedelta

from lab.lineage.model.events import UNKNOWN_TIME

SECONDS = {"w": 604_800, "d": 86_400, "h": 3600, "m": 60, "s": 1}


def _utc(time_s: float) -> datetime:
    # Windows' `fromtimestamp` fails after the year 3000, and an emitter's clock may say anything.
    return datetime(1970, 1, 1, tzinfo=UTC) + timedelta(seconds=time_s)


def moment(time_s: float) -> str:
    if time_s == UNKNOWN_TIME:
        return "an unknown time"
    return _utc(time_s).strftime("%Y-%m-%dT%H:%M:%SZ")


def timestamp(time_s: float | None) -> str | None:
    """Write a time for JSON, to the millisecond. Return None if the events gave no time."""
    if not time_s:
        return None
    return _utc(time_s).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def span(seconds: float) -> str:
    if seconds < 60:
        return f"{seconds:.1f}".removesuffix(".0") + "s"
    rest = round(seconds)
    parts: list[str] = []
    for unit in "dhms":
        amount, rest = divmod(rest, SECONDS[unit])
        if amount or parts:
            parts.append(f"{amount}{unit}" if amount else "")
    return " ".join(parts[:2]).strip()


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(items: Iterable[str], limit: int = 12) -> str:
    names = list(items)
    more = f" and {len(names) - limit:,} more" if len(names) > limit else ""
    return ", ".join(names[:limit]) + more or "none"
