"""Tells numbers and amounts of money from other words, in any language and number format."""

import re
from decimal import Decimal

_CURRENCY = r"(?:[A-Z]{0,2}[$€£¥₹₽₩₺₪₫₦₱฿元円]|[A-Z]{3}|R[spM]?\.?|S?Fr\.?|[Kk]r\.?|zł|Kč|Ft|lei)"
CURRENCY = re.compile(_CURRENCY)
_DECIMALS = re.compile(
    r"(?<![\d.,/:-])-?(?:\d{1,3}(?:[.,'’ ]\d{2,3})*|\d+)[.,](?:\d\d|[-–]{1,2})(?![\d%]|[.,/:-]\d|\.$)"
)
_THOUSANDS = re.compile(r"(?<![\d.,/:-])-?[1-9]\d{0,2}(?:[,.'’]\d{3})+(?![\d%]|[/:-]\d)")
_PRICED = re.compile(r"[$€£¥₹₽₩₺₪₫₦₱฿] ?-?\d|\d ?[$€£¥₹₽₩₺₪₫₦₱฿元円]")
_DIGIT = re.compile(r"\d")
_LETTER = re.compile(r"[^\W\d_]")
_NUMBER = re.compile(r"\d+(?:(?:[.,'’]|\s(?=\d{3}(?!\d)))\d+)*")
MAX_LETTERS = 6  # of a currency or a unit that is written without a space


def digits(text: str) -> str:
    return "".join(_DIGIT.findall(text))


def is_number(text: str) -> bool:
    """Digits, with at most a currency or a unit attached."""
    count = len(_DIGIT.findall(text))
    return count > 0 and len(_LETTER.findall(text)) <= min(count, MAX_LETTERS)


def is_amount(text: str) -> bool:
    """A number with cents, with grouped thousands or with a currency's sign. Dates and percentages are not."""
    return is_number(text) and has_amount(text)


def has_amount(text: str) -> bool:
    return any(pattern.search(text) for pattern in (_DECIMALS, _THOUSANDS, _PRICED))


def readings(text: str) -> set[Decimal]:
    """Every unsigned value that the numbers in a text may stand for, whichever mark the writer uses for decimals."""
    values = set()
    for number in _NUMBER.findall(text):
        for part in {number, *number.split()}:
            *whole, last = re.split(r"[.,]", part)
            values.add(Decimal(digits(part)))
            if whole:
                values.add(Decimal(f"{digits(''.join(whole))}.{digits(last)}"))
    return values
