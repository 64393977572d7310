"""Prices as people write them. `1,250` is read by how the rest of its column marks decimals."""

import re
import unicodedata
from decimal import Decimal

from orders import MAX_PRICE

from producer.rows import Ambiguous, Number, shown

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
_PLAIN = re.compile(r"\d{1,8}\.\d\d?", re.ASCII)
# What binary floating point leaves behind, as in 19.990000000000002.
_NOISE = Decimal("1e-7")


class Prices:
    def __init__(self) -> None:
        self._points: set[str] = set()
        self._currency: str | None = None

    def learn(self, cell: str) -> None:
        if isinstance(cell, Number):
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
                    f"price {shown(cell)} is in {currency}, but an earlier one is in {self._currency}.\n"
                    "Convert them to one currency, since they are added up."
                )
            self._currency = currency

    def read(self, cell: str) -> Decimal:
        if _PLAIN.fullmatch(cell):
            return Decimal(cell)
        readings = _readings(cell)
        if not readings:
            raise ValueError(f"price {shown(cell)} is not a number.\nWrite it like 1234.50.")
        points = {"."} if isinstance(cell, Number) else self._points
        amounts = set(readings.values())
        if len(amounts) > 1:
            if len(points) != 1:
                either = " or ".join(f"{amount.normalize():f}" for amount in sorted(amounts))
                raise Ambiguous(f"price {shown(cell)} could be {either}.\nWrite it with two decimals.")
            amounts = {readings[point] for point in points}
        amount = amounts.pop()
        if abs(amount) > MAX_PRICE:
            raise ValueError(
                f"price {shown(cell)} is beyond {MAX_PRICE}.\nCorrect it, or take the order out."
            )
        if abs(amount - round(amount, 2)) > _NOISE:
            raise ValueError(f"price {shown(cell)} has more than two decimals.\nRound it to the cent.")
        return round(amount, 2) + 0  # Adding zero turns -0 into 0.


def _readings(cell: str) -> dict[str, Decimal]:
    """The amount under each decimal mark that the spelling allows."""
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
