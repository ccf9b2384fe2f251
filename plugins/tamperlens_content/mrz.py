"""Finds and parses the machine-readable zone of a passport, identity card or visa (ICAO 9303)."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import cycle
from typing import NamedTuple

from tamperlens_content.layout import Row, Span
from tamperlens_content.look_alikes import as_digits

MIN_LINE = 24  # OCR may lose some fillers
CARD_WIDTH, TWO_LINE_WIDTHS = 30, (36, 44)
_MISREAD = str.maketrans({"«": "<<", "‹": "<", "く": "<", "|": "I"})
_DIGIT = "[0-9OQDILZSGB]"
_DATES = rf"(?P<birth>{_DIGIT}{{7}})[MFX<](?P<expiry>{_DIGIT}{{7}})"
_STATE = "[A-Z<0-2568]{3}"
_CARD_TOP = re.compile(rf"[IAC1].{_STATE}(?P<number>.{{9}}(?:{_DIGIT}|<))(?P<optional>.*)")
_CARD_MIDDLE = re.compile(rf"{_DATES}{_STATE}(?P<rest>.*)")
_LOWER = re.compile(rf"(?P<number>.{{9}}(?:{_DIGIT}|<)){_STATE}{_DATES}(?P<rest>.*)")


class Field(NamedTuple):
    """Characters of the zone, the check digit that follows them, and the line that holds it."""

    name: str
    text: str
    check: str
    line: Span


class Zone(NamedTuple):
    """A zone's fields. `whole` is all that the last check digit covers, or None if it has none or was not read."""

    lines: tuple[Span, ...]
    number: Field
    birth: Field
    expiry: Field
    whole: Field | None
    names: tuple[str, ...]


def check_digit(text: str) -> str:
    values = (0 if character == "<" else int(character, 36) for character in text)
    return str(sum(value * weight for value, weight in zip(values, cycle((7, 3, 1)))) % 10)


def essence(text: str) -> str:
    """A line without its spaces, and with its fillers as they are printed."""
    return text.upper().replace(" ", "").translate(_MISREAD)


def zones_in(rows: Sequence[Row]) -> Iterator[Zone]:
    for index in range(1, len(rows)):
        text = essence(rows[index].text)
        if len(text) < MIN_LINE or not re.fullmatch("[A-Z0-9<]+", text) or "<" not in rows[index - 1].text:
            continue
        lines = tuple(row.span(0, len(row.text)) for row in rows[index - 1 : index + 2])
        above = essence(lines[0].text)
        if not re.fullmatch("[A-Z0-9<]+", above):
            continue
        if (middle := _CARD_MIDDLE.fullmatch(text)) and (top := _CARD_TOP.fullmatch(above)):
            yield _card(lines, top, middle)
        elif lower := _LOWER.fullmatch(text):
            yield _two_lines(lines[:2], above, lower)


def _field(name: str, text: str, line: Span) -> Field:
    return Field(name, text[:-1], as_digits(text[-1]), line)


def _dates(match: re.Match[str], line: Span) -> tuple[Field, Field]:
    birth, expiry = as_digits(match["birth"]), as_digits(match["expiry"])
    return _field("date of birth", birth, line), _field("date of expiry", expiry, line)


def _names(text: str) -> tuple[str, ...]:
    return tuple(re.findall("[A-Z]+", text.replace("0", "O"))) if "<<" in text else ()


def _card(lines: tuple[Span, ...], top: re.Match[str], middle: re.Match[str]) -> Zone:
    number = top["number"]
    if number.endswith("<"):  # A long number goes on in the optional data. Issuers differ on its check digit.
        number = number[:-1] + top["optional"].split("<")[0][:-1] + "<"
    whole = None
    if len(middle[0]) == CARD_WIDTH and (len(top[0]) == CARD_WIDTH or top[0].endswith("<<")):
        covered = (top["number"] + top["optional"]).ljust(CARD_WIDTH, "<")[: CARD_WIDTH - top.start("number")]
        whole = _field("whole zone", covered + as_digits(middle["birth"] + middle["expiry"]) + middle["rest"], lines[1])
    names = _names(essence(lines[-1].text))
    return Zone(lines, _field("document number", number, lines[0]), *_dates(middle, lines[1]), whole, names)


def _two_lines(lines: tuple[Span, ...], upper: str, lower: re.Match[str]) -> Zone:
    whole = None
    if len(lower[0]) in TWO_LINE_WIDTHS and not upper.startswith("V"):  # visas have no such digit
        covered = lower["number"] + as_digits(lower["birth"] + lower["expiry"]) + lower["rest"]
        whole = _field("whole zone", covered, lines[1])
    number = _field("document number", lower["number"], lines[1])
    return Zone(lines, number, *_dates(lower, lines[1]), whole, _names(upper[len("P<UTO") :]))
