"""Read events from a stream of text, one at a time and in bounded memory, for files and the journal alike."""

import json
import re
from collections.abc import Iterator
from typing import Any

import msgspec

from lab.core.errors import InputError
from lab.definition.text import MIB, not_unicode, undecoded_at
from lab.lineage.model.events import why_unnamed

MAX_EVENT_BYTES = 32 * MIB
MAX_DEPTH = 200

_LONGEST_QUICK_LINE = 256 * 1024
# Joining files leaves their byte order marks in the middle; JSON text sequences start with RS.
_NOT_BLANK = re.compile("[^\\s\ufeff\x1a\x1e]")
_ALL_BUT_OPENERS = bytes(byte for byte in range(256) if byte not in b"{[")
_decode_line = msgspec.json.Decoder().decode
_decode_prefix = json.JSONDecoder().raw_decode


class BrokenJsonError(InputError):
    """The text here is not JSON. `offset` is how far it looked like it."""

    offset = 1


class TooLargeError(InputError):
    """A value is larger than its limit. The scanner has not moved."""


def why_no_event(value: object) -> str | None:
    """Say why a JSON value is no event, if so. Facets and times are not judged: real emitters bend them."""
    return why_unnamed(value) if isinstance(value, dict) else "it is not a JSON object"


class Scanner:
    def __init__(self, chunks: Iterator[str], label: str) -> None:
        self.label = label
        self._chunks = chunks
        self._text = ""
        self._position = 0
        self._first_line = 1
        self._value_start = 0

    def ahead(self, characters: int) -> str:
        while len(self._text) - self._position < characters and self._fill():
            pass
        return self._text[self._position : self._position + characters]

    def advance(self, characters: int) -> None:
        self._position += characters

    def peek(self) -> str:
        """Move to the next character that is not blank, and return it; at the end, return nothing."""
        return self._text[self._position] if self.seek(_NOT_BLANK, overlap=0) else ""

    def seek(self, pattern: re.Pattern[str], *, overlap: int) -> bool:
        while not (found := pattern.search(self._text, self._position)):
            self._position = max(self._position, len(self._text) - overlap)
            if not self._fill():
                return False
        self._position = found.start()
        return True

    def value(self, limit_bytes: int = MAX_EVENT_BYTES) -> Any:
        self._value_start = self._position
        try:
            value, end = self._whole_line() or self._any_value(limit_bytes)
        except RecursionError:
            raise self._too_deep() from None
        source = self._text[self._position : end].encode(errors="replace")
        if len(source) > limit_bytes:
            raise self._too_large(limit_bytes)
        if len(source.translate(None, _ALL_BUT_OPENERS)) > MAX_DEPTH and _is_too_deep(value):
            raise self._too_deep()
        self._position = end
        return value

    def values(self, limit_bytes: int = MAX_EVENT_BYTES, *, envelopes: bool = False) -> Iterator[Any]:
        """Yield the values up to the end of the text, and an array's entries in place of the array.

        With `envelopes`, an object that is too large comes in parts, if it has an array of `events`.
        """
        while first := self.peek():
            if first == "[":
                yield from self._entries(limit_bytes)
                continue
            try:
                yield self.value(limit_bytes)
            except TooLargeError as error:
                if not (envelopes and first == "{"):
                    raise
                yield from self._envelope(limit_bytes, error)

    def _entries(self, limit_bytes: int) -> Iterator[Any]:
        self.advance(1)
        while (following := self.peek()) != "]":
            if not following:
                raise self.error("not valid JSON: the array is cut off.", "Copy the file again.")
            yield self.value(limit_bytes)
            if self.peek() == ",":
                self.advance(1)
        self.advance(1)

    def _envelope(self, limit_bytes: int, too_large: TooLargeError) -> Iterator[Any]:
        """Yield the events, and then the object without them, for its format and version to be checked."""
        rest: dict[str, Any] = {}
        self.advance(1)
        while self.peek() == '"':
            key = self.value(limit_bytes)
            if self.peek() != ":" or key in ("job", "dataset"):
                raise too_large
            self.advance(1)
            if self.peek() == "[" and key == "events":
                yield from self._entries(limit_bytes)
                rest[key] = []
            elif (value := self.value(limit_bytes)) is not None and key in ("format", "version"):
                rest[key] = value
            if self.peek() == ",":
                self.advance(1)
        if "events" not in rest:
            raise too_large
        if self.peek() != "}":
            raise self.error("not valid JSON: the object is cut off.", "Copy the file again.")
        self.advance(1)
        yield rest

    def error(self, cause: str, remedy: str) -> InputError:
        """Make an error at the present position."""
        return InputError(f"{self.label}, line {self._line(self._position)}: {cause}", remedy)

    def value_error(self, cause: str, remedy: str) -> InputError:
        """Make an error at the start of the value that was just read."""
        return InputError(f"{self.label}, line {self._line(self._value_start)}: {cause}", remedy)

    def _whole_line(self) -> tuple[Any, int] | None:
        """Most values fill the rest of their line, and msgspec reads those twice as fast as `json` does."""
        end = self._text.find("\n", self._position, self._position + _LONGEST_QUICK_LINE)
        if end > 0 and self._text[end - 1] == ",":
            end -= 1
        if end <= self._position or self._text[end - 1] != "}":
            return None
        try:
            return _decode_line(self._text[self._position : end]), end
        except ValueError:
            return None

    def _any_value(self, limit_bytes: int) -> tuple[Any, int]:
        while True:
            try:
                value, end = _decode_prefix(self._text, self._position)
                break
            except json.JSONDecodeError as error:
                held = len(self._text) - self._position
                cut_short = error.msg.startswith("Unterminated") or error.pos >= len(self._text) - 12
                if cut_short and held > limit_bytes:
                    raise self._too_large(limit_bytes) from None
                if not (cut_short and self._fill(held)):
                    raise self._broken(error) from None
            except ValueError:
                raise self.error("a number has thousands of digits.", "Remove that event.") from None
        source = self._text[self._position : end]
        if (offset := undecoded_at(source)) is not None:
            raise not_unicode(self.label, self._line(self._position + offset))
        if "\\ud" in source or "\\uD" in source:
            # Java cuts strings between the halves of a surrogate pair, and half of one cannot be written out.
            value = json.loads(json.dumps(value, ensure_ascii=False).encode(errors="replace"))
        return value, end

    def _fill(self, characters: int = 1) -> bool:
        pieces, wanted = [], characters
        while wanted > 0 and (chunk := next(self._chunks, None)) is not None:
            pieces.append(chunk)
            wanted -= len(chunk)
        if wanted == characters:
            return False
        self._first_line = self._line(self._position)
        self._text = "".join([self._text[self._position :], *pieces])
        self._position = self._value_start = 0
        return True

    def _line(self, position: int) -> int:
        return self._first_line + self._text.count("\n", 0, position)

    def _broken(self, error: json.JSONDecodeError) -> BrokenJsonError:
        text, start = self._text, self._position
        first_line, newline, _ = text[start : error.pos].partition("\n")
        # An event that was cut off on its one line is only found out on a later one.
        cut_off = bool(newline) and '"' in first_line
        if cut_off or error.msg.startswith("Unterminated") or text[error.pos : error.pos + 1] in ("", "\n"):
            line, problem = self._line(start if cut_off else error.pos), "it is cut off"
        else:
            column = error.pos - text.rfind("\n", 0, error.pos)
            line, problem = (
                self._line(error.pos),
                f"{error.msg.removesuffix(' at').lower()} at column {column}",
            )
        broken = BrokenJsonError(
            f"{self.label}, line {line}: not valid JSON: {problem}.",
            "Mend or remove that event. If the file is a console log, give it a name that ends in .log.",
        )
        broken.offset = max(error.pos - start, 1)
        return broken

    def _too_deep(self) -> InputError:
        return self.error(f"an event is nested deeper than {MAX_DEPTH} levels.", "Remove that event.")

    def _too_large(self, limit_bytes: int) -> TooLargeError:
        return TooLargeError(
            f"{self.label}, line {self._line(self._position)}: "
            f"a JSON document is larger than the limit of {limit_bytes // MIB} MiB.",
            "Turn off the emitter's largest facets, such as Spark's logical plan.",
        )


def _is_too_deep(value: object) -> bool:
    level: list[Any] = [value] if isinstance(value, dict | list) else []
    for _ in range(MAX_DEPTH):
        level = [
            child
            for each in level
            for child in (each.values() if type(each) is dict else each)
            if type(child) is dict or type(child) is list
        ]
        if not level:
            return False
    return True
