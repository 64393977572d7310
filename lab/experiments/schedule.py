"""A replay's schedule says when each event is played, and which time it then carries."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from lab.core.errors import InputError
from lab.journal.documents import Document, datasets_of, name_of, time_of, type_of

# A lab that was left running overnight should not take the night to replay.
LONGEST_GAP_S = 30


@dataclass(frozen=True)
class ScheduledEvent:
    """An event is played after its recorded pause. It has no `summary` if it repeats an earlier one."""

    event: Document
    pause_s: float
    summary: str | None


def schedule(events: Sequence[Document]) -> Iterator[ScheduledEvent]:
    seen: set[object] = set()
    # Emitters' clocks need not agree with the order of arrival.
    newest = time_of(events[0])
    for event in events:
        pause_s = min(max((time_of(event) - newest).total_seconds(), 0), LONGEST_GAP_S)
        newest = max(newest, time_of(event))
        datasets = frozenset(map(name_of, datasets_of(event)))
        run_id = (event.get("run") or {}).get("runId")
        key = (run_id, type_of(event), datasets)
        heartbeat = run_id and type_of(event) == "RUNNING" and not datasets
        yield ScheduledEvent(event, pause_s, None if key in seen or heartbeat else summary_of(event))
        seen.add(key)


def summary_of(event: Document) -> str:
    if event.get("job") is None:
        return f"{'REPORT':<8}  {name_of(event['dataset'])}"
    return f"{type_of(event):<8}  {name_of(event['job']).name}"


def shift_to_now(events: Sequence[Document], speed: float, now: datetime) -> list[Document]:
    """Shift all times by one amount, so that durations stay and no event is played ahead of its time.

    The newest lands on the end of the replay, or on its start if the replay is slower than life.
    """
    played_s = sum(step.pause_s for step in schedule(events)) / speed if speed >= 1 else 0
    try:
        shift = now + timedelta(seconds=played_s) - max(map(time_of, events))
        return [
            event | {"eventTime": (time_of(event) + shift).astimezone(UTC).isoformat()} for event in events
        ]
    except OverflowError:
        raise InputError(
            "The recording's events are thousands of years apart.", "Mend the `eventTime` that is wrong."
        ) from None
