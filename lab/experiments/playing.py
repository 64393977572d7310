"""When each event of a recording is played, and the time that it then carries."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from lab.core.errors import InputError
from lab.journal.documents import Document, datasets_of, name_of, time_of, type_of

# A lab that was left running overnight should not take the night to replay.
LONGEST_GAP_S = 30


@dataclass(frozen=True)
class Cue:
    """An event and the recorded pause before it. `news` describes it, unless it only repeats itself."""

    event: Document
    pause_s: float
    news: str | None


def cues(events: Sequence[Document]) -> Iterator[Cue]:
    told: set[object] = set()
    # Emitters' clocks need not agree with the order of arrival.
    newest = time_of(events[0])
    for event in events:
        pause_s = min(max((time_of(event) - newest).total_seconds(), 0), LONGEST_GAP_S)
        newest = max(newest, time_of(event))
        datasets = frozenset(map(name_of, datasets_of(event)))
        run_id = (event.get("run") or {}).get("runId")
        gist = (run_id, type_of(event), datasets)
        heartbeat = run_id and type_of(event) == "RUNNING" and not datasets
        yield Cue(event, pause_s, None if gist in told or heartbeat else _described(event))
        told.add(gist)


def _described(event: Document) -> str:
    if event.get("job") is None:
        return f"{'REPORT':<8}  {name_of(event['dataset'])}"
    return f"{type_of(event):<8}  {name_of(event['job']).name}"


def moved_to_the_present(events: Sequence[Document], speed: float, now: datetime) -> list[Document]:
    """All times move by one amount, so that order and durations stay, and none is in the future when played.

    The newest lands on the end of the replay, or on its start if the replay is slower than life.
    """
    played_s = sum(cue.pause_s for cue in cues(events)) / speed if speed >= 1 else 0
    try:
        shift = now + timedelta(seconds=played_s) - max(map(time_of, events))
        return [
            event | {"eventTime": (time_of(event) + shift).astimezone(UTC).isoformat()} for event in events
        ]
    except OverflowError:
        raise InputError(
            "The recording's events are thousands of years apart.", "Mend the `eventTime` that is wrong."
        ) from None
