"""Reads text as people save it: UTF-8, -16 or -32, with or without a BOM, with any line ending."""

import codecs
import io
import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

from lab.core.errors import InputError

MIB = 1024 * 1024

_WESTERN = re.compile("[À-ÖØ-öø-ÿŒœ€£§©®°«»‘’“”„–—…\xa0]{1,2}")
_UNDECODED = re.compile("[\udc80-\udcff]+")


def decode_chunks(chunks: Iterable[bytes], label: str) -> Iterator[str]:
    """Yield the text, with `\\n` line endings. Bytes that cannot be read are left for `undecoded_at`."""
    chunks = iter(chunks)
    head = next(chunks, b"")
    # JSON and YAML tell the Unicode encodings apart by one rule. A rotated log may begin with a hole.
    encoding = json.detect_encoding(re.sub(rb"^\0{4,}", b"", head))
    lines = io.IncrementalNewlineDecoder(None, translate=True)
    line = 1
    try:
        for text in codecs.iterdecode(chain([head], chunks), encoding, "surrogateescape"):
            # Only the wide encodings can fail, and counting lines is not free.
            line += 0 if encoding.startswith("utf-8") else text.count("\n")
            yield lines.decode(text if text.isascii() else _UNDECODED.sub(_as_western, text))
    except UnicodeDecodeError as error:
        raise not_unicode(label, line + error.object[: error.start].count(b"\n")) from None
    yield lines.decode("", final=True)


def _as_western(undecoded: re.Match[str]) -> str:
    """Read a lone accent as Windows-1252, as released files may need.

    No detector can stand in: a log mixes the encodings of its writers, and a stream cannot be read twice.
    """
    text = undecoded[0].encode("ascii", "surrogateescape").decode("cp1252", "replace")
    return text if _WESTERN.fullmatch(text) else undecoded[0]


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
