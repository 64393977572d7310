"""Reads numbers as people write them. `1,250` is read by how the rest of its column marks decimals."""

import math
import re
import unicodedata
from decimal import Context, Decimal

from lineage_seeds._rows import ColumnType, Number, shown

_CURRENCY = re.compile(
    r"(?:US|CA|AU|[ACR])?\$|[€£¥₹₩₽₺₪]|zł|Kč|kr\.?|USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|NZD|SEK|NOK|DKK|PLN|CZK|BRL|MXN"
)
_CODES = {"$": "USD", "US$": "USD", "€": "EUR", "£": "GBP", "₹": "INR", "zł": "PLN", "Kč": "CZK"}
_NEGATIVE = re.compile(r"-(.+)|(.+)-|\((.+)\)")
_SPACED_THOUSANDS = re.compile(r"(?<=\d)[ '’](?=\d{3}(?!\d))")
_SPELLINGS = {
    point: re.compile(
        rf"(\d*|[1-9]\d{{0,2}}({group}\d{{3}})+|[1-9]\d?({group}\d\d)+{group}\d{{3}})"
        rf"([{point}]\d*)?(?<=[\d{point}])([eE][+-]?\d{{1,3}})?",
        re.ASCII,
    )
    for point, group in ((".", ","), (",", r"\."))
}
_PLAIN = re.compile(r"\d{1,18}\.\d\d?", re.ASCII)
_WHOLE = re.compile(r"\d{1,19}", re.ASCII)
_EXACT = Context(prec=120)


class _Numbers(ColumnType):
    remark = "usd|eur|gbp|chf"

    def __init__(self) -> None:
        self._points: set[str] = set()
        self._currency: str | None = None

    def learn(self, cell: str) -> None:
        if isinstance(cell, Number) or _WHOLE.fullmatch(cell):
            return
        if _PLAIN.fullmatch(cell):
            self._points.add(".")
            return
        if len(readings := _readings(cell)) == 1:
            self._points.update(readings)
        if found := _CURRENCY.search(cell):
            currency = _CODES.get(found[0], found[0])
            if self._currency not in (None, currency):
                raise ValueError(
                    f"{shown(cell)} is in {currency}, but an earlier one is in {self._currency}.\n"
                    "Convert them to one currency."
                )
            self._currency = currency

    def _amount(self, cell: str) -> Decimal:
        if _PLAIN.fullmatch(cell) or _WHOLE.fullmatch(cell):
            return Decimal(cell)
        readings = _readings(cell)
        if not readings:
            raise ValueError(f"{shown(cell)} is not a number.\nWrite it like 1234.50.")
        if len(amounts := set(readings.values())) == 1:
            return amounts.pop()
        points = {"."} if isinstance(cell, Number) else self._points
        if len(points) != 1:
            either = " or ".join(f"{amount.normalize():f}" for amount in sorted(amounts))
            raise ValueError(
                f"{shown(cell)} could be {either}.\n"
                "Leave out the mark between thousands, or add a zero to the decimals."
            )
        return readings[next(iter(points))]


def _beyond(cell: str, limit: object) -> ValueError:
    return ValueError(f"{shown(cell)} is beyond {limit}.\nCorrect it, or take the row out.")


class Decimals(_Numbers):
    def __init__(self, precision: int, scale: int) -> None:
        super().__init__()
        self._scale, self._step = scale, Decimal(1).scaleb(-scale)
        self._largest = Decimal(10**precision - 1).scaleb(-scale, _EXACT)
        # What binary floating point leaves behind, as in 19.990000000000002.
        self._noise = self._step.scaleb(-5)

    def read(self, cell: str) -> Decimal:
        amount = self._amount(cell)
        if amount.copy_abs() > self._largest:
            raise _beyond(cell, self._largest)
        rounded = amount.quantize(self._step, context=_EXACT)
        if abs(amount - rounded) > self._noise:
            raise ValueError(f"{shown(cell)} has more than {self._scale} decimals.\nRound it.")
        return _EXACT.plus(rounded)  # Turns -0 into 0.


class Integers(_Numbers):
    def __init__(self, bits: int) -> None:
        super().__init__()
        self._limit = 1 << (bits - 1)

    def read(self, cell: str) -> int:
        amount = self._amount(cell)
        if not -self._limit <= amount < self._limit:
            raise _beyond(cell, self._limit - 1)
        # A spreadsheet writes a long id as 1.23457E+15, and its last digits are then lost.
        if not isinstance(cell, Number) and int(amount.as_tuple().exponent) > 0:
            raise ValueError(f"{shown(cell)} may have lost digits.\nWrite it out in full.")
        if amount != int(amount):
            raise ValueError(f"{shown(cell)} is not a whole number.\nRound it.")
        return int(amount)


class Floats(_Numbers):
    def read(self, cell: str) -> float:
        if math.isinf(amount := float(self._amount(cell))):
            raise _beyond(cell, "the range of a double")
        return amount


def _readings(cell: str) -> dict[str, Decimal]:
    """Return the amount under each decimal mark that the spelling allows."""
    text = unicodedata.normalize("NFKC", cell).replace("−", "-").removeprefix("'")
    text = _SPACED_THOUSANDS.sub("", _CURRENCY.sub("", text, count=1)).strip()
    text = re.sub(r"(?<=\d[.,])[-–]$", "00", text)  # 12,- is twelve, not minus twelve.
    negative = _NEGATIVE.fullmatch(text)
    text = ("".join(negative.groups("")) if negative else text.removeprefix("+")).strip()
    if len(text) > 64 or not re.match(r"[.,]?\d", text):
        return {}
    sign = "-" if negative else ""
    return {
        point: Decimal(sign + text.replace(",."[point == ","], "").replace(point, "."))
        for point, spelling in _SPELLINGS.items()
        if spelling.fullmatch(text)
    }
