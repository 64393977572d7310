"""This module keeps any number of values and searches texts for them, in bounded memory.

The values are sorted in a temporary SQLite file. A Bloom filter of their first eight bytes, which Arrow
applies to every position of a text, leaves only a few positions to look up there.
"""

import bisect
import itertools
import sqlite3
import unicodedata
from collections.abc import Collection, Iterable, Iterator
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from lab.lifecycle.private_data.search import SHORTEST
from lab.lifecycle.private_data.texts import searchable

_WORD = 8
# One hash function each: the top bits of a word's product with it.
_MULTIPLIERS = (0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F)
_BITS_PER_VALUE = 128
# 16 MiB. Beyond a million values the filter lets more through, which costs time and changes no result.
_LARGEST_HASH_BITS = 27
_WORDS_AT_ONCE = 8192


class Values:
    """Call `add`, then `seal`, and then search. Letter case and white space around a value do not count."""

    def __init__(self) -> None:
        # SQLite unlinks a nameless database as it creates it, so no value outlives the process.
        self._db = sqlite3.connect("")
        self._db.executescript(
            "PRAGMA journal_mode = OFF; PRAGMA temp_store = FILE; CREATE TABLE seen (short, value);"
        )
        self.count = self.too_short = self._longest = 0
        self._hash_bits = 0
        self._filter: Any = None

    def close(self) -> None:
        self._db.close()

    def add(self, values: Iterable[str]) -> None:
        distinct = set(map(str.strip, values)) - {""}
        self._db.executemany(
            "INSERT INTO seen VALUES (?, ?)",
            ((int(len(each) < SHORTEST), _folded(each)) for each in distinct),
        )

    def seal(self) -> None:
        self._db.execute("CREATE INDEX sorted ON seen (short, value)")
        sizes = "SELECT count(DISTINCT value), max(length(value)) FROM seen WHERE short = ?"
        self.count, self._longest = self._db.execute(sizes, (0,)).fetchone()
        self.too_short, _ = self._db.execute(sizes, (1,)).fetchone()
        self._hash_bits = min(((self.count + 1) * _BITS_PER_VALUE).bit_length(), _LARGEST_HASH_BITS)
        bits = bytearray(2**self._hash_bits // 8)
        starts = self._db.execute("SELECT substr(value, 1, ?) FROM seen WHERE short = 0", (_WORD,))
        while some := {start for (start,) in starts.fetchmany(_WORDS_AT_ONCE)}:
            words = _words(b"".join(some))
            for multiplier in _MULTIPLIERS:
                for bit in self._hashes(words, multiplier).to_pylist():
                    bits[bit >> 3] |= 1 << (bit & 7)
        self._filter = pa.Array.from_buffers(pa.bool_(), len(bits) * 8, [None, pa.py_buffer(bits)])

    def within(self, texts: Collection[str]) -> set[str]:
        """Return those of the texts that hold a value, be it escaped."""
        distinct = [each for each in set(texts) if len(each) >= SHORTEST] if self.count else []
        pieces = [_folded(searchable(each)) for each in distinct]
        ends = list(itertools.accumulate(map(len, pieces)))
        joined, found = b"".join(pieces), set()
        for position in self._candidates(joined):
            number = bisect.bisect_right(ends, position)
            if distinct[number] not in found and self._begins(
                joined[position : min(ends[number], position + self._longest)]
            ):
                found.add(distinct[number])
        return found

    def would_show(self, text: str) -> bool:
        """Tell whether printing the text would print a value, however short."""
        short = self._db.execute("SELECT 1 FROM seen WHERE short = 1 AND value = ?", (_folded(text.strip()),))
        return bool(short.fetchone() or self.within([text]))

    def _candidates(self, text: bytes) -> Iterator[int]:
        """Yield every position at which a value begins, and a few others."""
        for start in range(0, len(text), _WORD * _WORDS_AT_ONCE):
            count = min(_WORDS_AT_ONCE, (len(text) - start) // _WORD + 1)
            size = _WORD * count
            part = text[start : start + size + _WORD].ljust(size + _WORD)
            words = _words(b"".join(part[shift : shift + size] for shift in range(_WORD)))
            places = pc.indices_nonzero(self._filter.take(self._hashes(words, _MULTIPLIERS[0])))
            places = places.filter(self._filter.take(self._hashes(words.take(places), _MULTIPLIERS[1])))
            for place in places.to_pylist():
                shift, word = divmod(place, count)
                if (position := start + _WORD * word + shift) < len(text):
                    yield position

    def _hashes(self, words: Any, multiplier: int) -> Any:
        product = pc.multiply(words, pa.scalar(multiplier, pa.uint64()))
        return pc.shift_right(product, pa.scalar(64 - self._hash_bits, pa.uint64()))

    def _begins(self, text: bytes) -> bool:
        """Tell whether the text begins with a value."""
        before = "SELECT value FROM seen WHERE short = 0 AND value <= ? ORDER BY value DESC LIMIT 1"
        while len(text) >= SHORTEST and (row := self._db.execute(before, (text,)).fetchone()):
            if text.startswith(row[0]):
                return True
            # A value that the text begins with sorts before this one, so this one begins with it too.
            text = text[: next(at for at, byte in enumerate(row[0]) if text[at] != byte)]
        return False


def _folded(text: str) -> bytes:
    return unicodedata.normalize("NFD", text.casefold()).encode(errors="surrogatepass")


def _words(content: bytes) -> Any:
    return pa.Array.from_buffers(pa.uint64(), len(content) // _WORD, [None, pa.py_buffer(content)])
