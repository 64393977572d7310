"""Text as people save it: UTF-8, -16 or -32, with or without a BOM, with any line ending."""

import codecs
import io
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from lab.core.errors import InputError

MIB = 1024 * 1024

# UTF-32's little-endian mark starts with UTF-16's, so it is tried first.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_UNMARKED = ((re.compile(rb"(?:[^\0]\0){2}"), "utf-16-le"), (re.compile(rb"(?:\0[^\0]){2}"), "utf-16-be"))
_WESTERN = re.compile("[À-ÖØ-öø-ÿŒœ€£§©®°«»‘’“”„–—…\xa0]")
_UNDECODED = re.compile("[\udc80-\udcff]+")


def encoding_of(head: bytes) -> str:
    for mark, encoding in _MARKS:
        if head.startswith(mark):
            return encoding
    return next((encoding for pattern, encoding in _UNMARKED if pattern.match(head)), "utf-8-sig")


def decode_chunks(chunks: Iterable[bytes], label: str) -> Iterator[str]:
    """Yield the text, with `\\n` line endings. Bytes that cannot be read are left for `undecoded_at`."""
    decoder = None
    line = 1
    try:
        for chunk in chunks:
            if decoder is None:
                encoding = encoding_of(chunk)
                characters = codecs.getincrementaldecoder(encoding)("surrogateescape")
                decoder = io.IncrementalNewlineDecoder(characters, translate=True)
            text = decoder.decode(chunk)
            # Only the wide encodings can fail, and counting lines is not free.
            line += 0 if encoding == "utf-8-sig" else text.count("\n")
            yield text if text.isascii() else _UNDECODED.sub(_as_western, text)
        if decoder is not None:
            yield decoder.decode(b"", final=True)
    except UnicodeDecodeError as error:
        line += error.object[: error.start].count(b"\n")
        raise not_unicode(label, line) from None


def _as_western(undecoded: re.Match[str]) -> str:
    """Read a lone accent as Windows-1252. Longer runs are another script, in an unknown code page."""
    text = undecoded[0].encode("ascii", "surrogateescape").decode("cp1252", "replace")
    return text if len(text) <= 2 and all(_WESTERN.match(each) for each in text) else undecoded[0]


def undecoded_at(text: str) -> int | None:
    found = None if text.isascii() else _UNDECODED.search(text)
    return found.start() if found else None


def not_unicode(label: str, line: int) -> InputError:
    return InputError(
        f"{label}, line {line}: the text is not valid UTF-8 or UTF-16.", "Save the file as UTF-8."
    )


def unreadable(path: Path, error: OSError) -> InputError:
    if path.is_dir():
        return InputError(f"{path} is a folder, not a file.", "Name the file itself.")
    if isinstance(error, FileNotFoundError):
        return InputError(f"{path} does not exist.", "Check the path.")
    return InputError(f"{path} cannot be read: {error.strerror}.", "Check the path and its permissions.")


def read_text(path: Path, *, limit_bytes: int) -> str:
    try:
        with path.open("rb") as stream:
            content = stream.read(limit_bytes + 1)
    except OSError as error:
        raise unreadable(path, error) from None
    if len(content) > limit_bytes:
        raise InputError(
            f"{path} is larger than the limit of {limit_bytes / MIB:g} MiB.",
            "Check that it is the right file.",
        )
    text = "".join(decode_chunks([content], str(path)))
    if (position := undecoded_at(text)) is not None:
        raise not_unicode(str(path), text.count("\n", 0, position) + 1)
    # Old Windows tools end a file with Ctrl-Z.
    return text.rstrip("\x1a")
