"""A page has limited room for SQL, errors and raw events, and gives it out in that order of need."""

from enum import IntEnum

from lab.lineage.wording import count

CHARACTERS = 4_000_000


class Need(IntEnum):
    ERROR = 0
    SQL = 1
    HISTORY = 2


class Texts:
    """Nodes refer to a text by its place, so that one which they share is carried once."""

    def __init__(self) -> None:
        self._places: dict[str, int] = {}
        self._needs: dict[str, Need] = {}
        self.room = CHARACTERS

    def place(self, text: str | None, need: Need) -> int | None:
        if not text:
            return None
        self._needs[text] = min(need, self._needs.get(text, need))
        return self._places.setdefault(text, len(self._places))

    def kept(self) -> list[str | None]:
        """List the texts by place, with None for those that do not fit, and take their room."""
        kept: list[str | None] = [None] * len(self._places)
        for text in sorted(self._places, key=lambda text: (self._needs[text], len(text))):
            if len(text) <= self.room:
                self.room -= len(text)
                kept[self._places[text]] = text
        return kept


def left_out_text(events: int, texts: int) -> str:
    parts = [count(events, "raw event")] * bool(events)
    parts += [f"{count(texts, 'text')} of SQL or errors"] * bool(texts)
    if not parts:
        return ""
    return f"Left out of the page for size: {' and '.join(parts)}. It has room for {CHARACTERS:,} characters."
