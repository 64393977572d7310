"""Reads a file as text, with \\n line ends."""

import json
import re
from itertools import pairwise
from pathlib import Path

from lineage_seeds._rows import BadRow, Warn, line_at, shown

MAX_BYTES = 256 * 1024 * 1024

_REMEDY = "Save it as CSV in UTF-8."
_NOT_TEXT = {
    b"PK\x03\x04": "a workbook or a zip archive",
    b"\xd0\xcf\x11\xe0": "an Excel workbook",
    b"\x1f\x8b": "compressed with gzip",
    b"%PDF": "a PDF",
}
_OTHER_LATIN = ("cp1250", "mac_roman", "cp850")
_OTHER_SCRIPTS = ["cp1251", "cp1253", "cp932", "gb18030", "cp949", "big5"]
_WORD = re.compile(rb"[^\x00-\x1f,;\"]+")
_UTF8_LETTER = re.compile(rb"[\xc2-\xc5\xd0\xd1][\x80-\xbf]|[\xe2-\xe9][\x80-\xbf]{2}")
# What a wrong code page makes of words: signs next to letters, or a long run of accented ones.
_GARBLED = re.compile(
    r"[^\x00-\x7f]{4}|[\x80-\x9f¤¦¨¬¯¸¹¶ƒ†‡ˆ‰˜ˇ˘˛˝\u02d9-\u02dc\u2200-\u25ff]"
    r"|[^\W\d_][£¥§©±³¼½¾¿¡÷‚„…‹›•][^\W\d_]|[£¥][^\W\d_]|[^\W\d_][‚„]"
)


def read_text(path: Path, warn: Warn) -> str:
    try:
        with path.open("rb") as stream:
            content = b"" if path.stat().st_size > MAX_BYTES else stream.read(MAX_BYTES + 1)
    except OSError as error:
        raise BadRow(0, f"{error.strerror}.\nName a CSV, TSV, JSON or Parquet file.") from None
    if max(len(content), path.stat().st_size) > MAX_BYTES:
        raise BadRow(0, f"it is larger than {MAX_BYTES >> 20} MiB.\nSplit it.")
    for start, kind in _NOT_TEXT.items():
        if content.startswith(start):
            raise BadRow(0, f"it is {kind}, not text.\n{_REMEDY}")
    text = re.sub(r"\r+\n|\r", "\n", _decode(content, warn))
    # Files that were joined keep a mark each, and DOS programs end theirs with Ctrl-Z.
    text = text.lstrip("\ufeff").replace("\n\ufeff", "\n").rstrip("\x1a")
    if "\0" in text:
        raise BadRow(line_at(text, text.index("\0")), f"a zero byte: this is not text.\n{_REMEDY}")
    if text.startswith("```"):  # Copied from a chat or a README, with its fence.
        text = re.sub(r"\A```\w*|(?<=\n)```\s*\Z", "", text)
    return text


def _decode(content: bytes, warn: Warn) -> str:
    encoding = json.detect_encoding(content).removesuffix("-sig")
    try:
        return content.decode(encoding)
    except UnicodeDecodeError as error:
        before = content[: error.start].decode(encoding, "replace")
    line = line_at(before, len(before))
    if encoding == "utf-8":
        words = list(dict.fromkeys(word for word in _WORD.findall(content[:4_000_000]) if not word.isascii()))
        words = words or _WORD.findall(content[len(before.encode()) :][:200])
        if (page := _code_page(words)) and _decodes(content, page):
            example = shown(words[0].decode(page, "replace"))
            warn(f"not UTF-8, so read as {page}. If {example} is wrong, save the file as UTF-8.")
            return content.decode(page)
    raise BadRow(line, f"the text's encoding is damaged, mixed or unknown.\n{_REMEDY}")


def _code_page(words: list[bytes]) -> str | None:
    """Guess the code page of the words that are not ASCII.

    On a few names among ids and numbers, detectors take Windows-1252 for another Latin code page, and turn
    Muñoz into Muńoz. So the Latin ones are tried first.
    """
    if any(_UTF8_LETTER.search(word) and _decodes(word, "utf-8") for word in words):
        return None
    sample = b"\n".join(words[:2000])
    if _reads_well(sample, "cp1252"):
        return "cp1252"
    readings = {sample.decode(name): name for name in _OTHER_LATIN if _reads_well(sample, name)}
    if readings:
        return readings.popitem()[1] if len(readings) == 1 else None

    from charset_normalizer import from_bytes

    best = from_bytes(sample, cp_isolation=_OTHER_SCRIPTS).best()
    return best.encoding if best and best.coherence > 0.1 else None


def _decodes(content: bytes, encoding: str) -> bool:
    try:
        content.decode(encoding)
    except UnicodeDecodeError:
        return False
    return True


def _reads_well(sample: bytes, encoding: str) -> bool:
    if not _decodes(sample, encoding):
        return False
    text = sample.decode(encoding)
    capital_inside = any(
        before.islower() and letter.isupper() and not letter.isascii() for before, letter in pairwise(text)
    )
    return not capital_inside and not _GARBLED.search(text)
