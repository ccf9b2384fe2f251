"""Reads and writes digits and separators in the notation of any country."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import NamedTuple

PLACES = 4
ONE = 10**PLACES
"""Sizes are whole numbers of ten-thousandths, so that sums are exact."""
CENT = ONE // 100
MAX_DIGITS, MAX_DECIMALS = 13, 6

_GROUPED = re.compile(r"[1-9]\d{0,2}(?:[.,' ]\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3}")  # the second is India's
_PARTS = re.compile(r"(.*?)(?:([.,])(\d+))?")


class Notation(NamedTuple):
    """How one number is written.

    Attributes:
        decimals: How many digits follow the decimal mark.
        grouping: The character between thousands, or "".
        lakhs: Above the thousands, digits are grouped in twos, as in India.
    """

    decimals: int
    mark: str
    grouping: str
    lakhs: bool = False


class Style(NamedTuple):
    """How a document writes its amounts. `mark` is "" where no number shows it."""

    mark: str
    decimals: int


def style_of(texts: Iterable[str]) -> Style:
    """The decimal mark and the number of decimals that most of these printed numbers show."""
    cents, mills, whole = {".": 0, ",": 0}, 0, 0
    for text in texts:
        if re.fullmatch(r"[\d' ,]*\.\d\d|[\d' .]*,\d\d", text):
            cents[text[-3]] += 1
        elif re.fullmatch(r"(?:0|\d+,\d{3})\.\d{3}", text):  # as dinars are written
            mills += 1
        elif _GROUPED.fullmatch(text):
            whole += 1
    mark, count = max(cents.items(), key=lambda item: item[1])
    if mills > count:
        return Style(".", 3)
    return Style(mark if count else "", 2 if count >= 2 and 4 * count > whole else 0)


def parse(text: str, style: Style) -> tuple[int, Notation] | None:
    """The size that digits and separators stand for, in units of 1/`ONE`, or None for a date, a code or the like.

    `style` decides only what "1,234" and "1.234" mean.
    """
    parts = _PARTS.fullmatch(text.replace("’", "'"))
    assert parts
    whole, mark, fraction = parts[1], parts[2] or "", parts[3] or ""
    if len(fraction) == 3 and _GROUPED.fullmatch(parts[0]):
        others = set(re.sub(r"\d", "", whole))
        if others == {mark} or (not others and mark != style.mark):
            whole, mark, fraction = parts[0], "", ""
    grouping = next((character for character in whole if not character.isdecimal()), "")
    digits = re.sub(r"\D", "", whole)
    if (grouping and not _GROUPED.fullmatch(whole)) or len(fraction) > MAX_DECIMALS or len(digits) > MAX_DIGITS:
        return None
    if grouping and grouping == mark and len(fraction) != 2:  # OCR may read a comma as a point, as in 1.468.82
        return None
    fraction = fraction[:PLACES]
    return int(digits + fraction.ljust(PLACES, "0")), Notation(
        len(fraction), mark, grouping, bool(re.search(r",\d\d,", whole))
    )


def write(size: int, like: Notation) -> str:
    """A size in units of 1/`ONE`, with the decimals and separators of another number."""
    whole, fraction = divmod(round(abs(size) / 10 ** (PLACES - like.decimals)), 10**like.decimals)
    text = re.sub(r"(?<=\d)(?=(?:\d\d)*\d{3}$)", ",", str(whole)) if like.lakhs else f"{whole:,}"
    text = "-" * (size < 0) + text.replace(",", like.grouping)
    return f"{text}{like.mark}{fraction:0{like.decimals}}" if like.decimals else text
